import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { View } from "./view.ts";

/** The notices above every view: that the page is standing by, what is switched off, and the latest warning. */
export function Banners({ session, agent, status, readOnly }: View): VNode {
  const takeOver = useAction();
  const [warning, setWarning] = useState<string>();
  useEffect(() => agent.on("warning", ({ message }) => setWarning(message)), [agent]);
  const elsewhere = status.activeElsewhere && `This agent is running elsewhere (${status.activeElsewhere}).`;
  return (
    <div class="banners">
      {status.role !== "active" && !readOnly && (
        <Notice kind="warn">
          <span class="grow">
            <b>{elsewhere ?? "This page is standing by."}</b> You can chat here, but this page takes no DMs and fires no
            triggers.
          </span>
          <Button disabled={takeOver.busy} onClick={() => takeOver.run(() => agent.takeOver())}>
            Take over
          </Button>
        </Notice>
      )}
      {takeOver.report}
      {session.limitations.length > 0 && <Notice>{session.limitations.join(" ")}</Notice>}
      {warning && (
        <Notice kind="warn">
          <span class="grow">{warning}</span>
          <Button kind="quiet" onClick={() => setWarning(undefined)}>
            Dismiss
          </Button>
        </Notice>
      )}
    </div>
  );
}
