import type { VNode } from "preact";
import { hashOf } from "../agent/views.tsx";
import type { Control } from "../remote/control.ts";
import { LinkTrouble } from "../remote/link-trouble.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";

export const DMS = "DMs";

/** Why an agent's views are missing or out of date, if they are. */
export function ReachNotice({ name, control }: { name: string; control: Control | undefined }): VNode | null {
  if (!control) {
    return (
      <Notice>
        Your signer has no NIP-44, so there is only this chat. It goes by NIP-04, and relays can see who writes to whom.
      </Notice>
    );
  }
  const { remote, session } = control;
  const connection = remote.connection();
  if (connection.state === "connected") return null;
  if (connection.state === "connecting") return <Notice>Asking {name} for its views. DMs work meanwhile.</Notice>;
  if (session.remote?.by === "link") {
    return (
      <Notice kind="error">
        <LinkTrouble {...connection} />
      </Notice>
    );
  }
  return (
    <Notice kind="warn">
      {remote.hasState() ? (
        <span class="grow">
          <b>{name} is unreachable, so this may be out of date.</b> {connection.reason} You can leave it a{" "}
          <a href={hashOf(DMS)}>DM</a>.
        </span>
      ) : (
        <span class="grow">
          <b>{name} has not sent its views.</b> It may be off, be an older version, or have another admin. You can still
          write to it by DM.
        </span>
      )}
      <Button onClick={() => remote.refresh(true)}>Try again</Button>
    </Notice>
  );
}
