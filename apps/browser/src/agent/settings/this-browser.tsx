import type { VNode } from "preact";
import { enableNotifications } from "../../offline/notifications.ts";
import { Card } from "../../ui/card.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";

export function ThisBrowser({ session }: View): VNode {
  const { folder, login } = session;
  const name = folder?.name();
  const aboutFolder = name ? `The file tools work in “${name}”.` : "The file tools work in a folder that you pick.";
  return (
    <Card title="This browser">
      <ul class="list ruled options">
        <li class="row">
          <p class="grow">{folder ? aboutFolder : "This browser cannot open a folder, so the file tools are off."}</p>
          {folder && name && <ActionButton label="Forget the folder" act={() => folder.forget()} />}
          {folder && <ActionButton label="Pick a folder" act={() => folder.pick()} />}
        </li>
        <li class="row">
          <p class="grow">A closed tab runs nothing, but some browsers can tell you that a schedule is due.</p>
          <ActionButton label="Allow notifications" act={enableNotifications} />
        </li>
        <li class="row">
          <p class="grow">Signing out wipes all that this page has stored. You will need the key to come back.</p>
          <ConfirmButton label="Sign out" act={() => login.signOut()} />
        </li>
      </ul>
    </Card>
  );
}
