import type { VNode } from "preact";
import { enableNotifications } from "../../offline/notifications.ts";
import { Card } from "../../ui/card.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { SignOutRow } from "./sign-out-row.tsx";

export function ThisBrowser(view: View): VNode {
  const { folder, remote } = view.session;
  const name = folder?.name();
  const aboutFolder = name ? `The file tools work in “${name}”.` : "The file tools work in a folder that you pick.";
  return (
    <Card title="This browser">
      <ul class="list ruled options">
        {!remote && (
          <>
            <li class="row">
              <p class="grow">
                {folder ? aboutFolder : "This browser cannot open a folder, so the file tools are off."}
              </p>
              {folder && name && <ActionButton label="Forget the folder" act={() => folder.forget()} />}
              {folder && <ActionButton label="Pick a folder" act={() => folder.pick()} />}
            </li>
            <li class="row">
              <p class="grow">A closed tab runs nothing, but some browsers can tell you that a schedule is due.</p>
              <ActionButton label="Allow notifications" act={enableNotifications} />
            </li>
          </>
        )}
        <SignOutRow {...view} />
      </ul>
    </Card>
  );
}
