import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAction } from "../ui/use-action.tsx";
import { focusLastButton } from "./focus.ts";
import type { View } from "./view.ts";

const nameOf = (runtime: string): string => (runtime === "page" ? "the other page" : `the ${runtime}`);

/** Says which runtime of the key is the active one, and offers to change that. */
export function RoleBanner({ session: { remote }, agent, status }: View): VNode | null {
  const { activeElsewhere, tookOverFrom } = status;
  const { busy, report, run } = useAction();
  const [isAsking, setAsking] = useState(false);
  const here = remote ? "the daemon" : "this page";
  const action = (label: string, act: () => Promise<void>): VNode => (
    <Button key={label} aria-disabled={busy} onClick={() => run(() => act().finally(() => setAsking(false)))}>
      {label}
      {busy && "…"}
    </Button>
  );
  const takeOver = (label: string): VNode => action(label, () => agent.takeOver());

  if (activeElsewhere && isAsking) {
    return (
      <Notice kind="warn">
        <span>
          <b>Take over from {nameOf(activeElsewhere)}?</b> DMs and triggers will then run in this page, without its
          shell, files, MCP servers, webhooks and environment. Its terminal chat goes unanswered until you hand back.
        </span>
        <span class="row" ref={focusLastButton}>
          {takeOver("Take over anyway")}
          <Button kind="quiet" onClick={() => setAsking(false)}>
            Cancel
          </Button>
        </span>
      </Notice>
    );
  }
  if (activeElsewhere) {
    const losesNothing = remote || activeElsewhere === "page";
    return (
      <>
        <Notice kind="warn">
          <span class="grow">
            <b>This agent is running elsewhere ({activeElsewhere}).</b> You can chat here, but {here} takes no DMs and
            fires no triggers.
          </span>
          {losesNothing ? takeOver("Take over") : <Button onClick={() => setAsking(true)}>Take over</Button>}
        </Notice>
        {report}
      </>
    );
  }
  if (tookOverFrom && !remote) {
    return (
      <>
        <Notice>
          <span class="grow">This page has taken over from {nameOf(tookOverFrom)}.</span>
          {action("Hand back", () => agent.handBack())}
        </Notice>
        {report}
      </>
    );
  }
  return null;
}
