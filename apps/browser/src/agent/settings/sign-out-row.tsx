import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { Notice } from "../../ui/notice.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { focusLastButton } from "../focus.ts";
import type { View } from "../view.ts";

/** No event reports an emptied outbox. */
const LOOK_MS = 500;

/** Signs out, but only once all that this browser alone holds has reached a relay, or the user gives that up. */
export function SignOutRow({ session: { login, remote }, agent }: View): VNode {
  /** How many events the signing out is waiting for. */
  const [waitingFor, setWaitingFor] = useState(0);
  const { report, run } = useAction();
  const isWaiting = waitingFor > 0;

  async function signOutIfSent(): Promise<void> {
    const unsent = remote ? 0 : agent.status().unsent;
    setWaitingFor(unsent);
    if (unsent === 0) await login.signOut();
  }

  useEffect(() => {
    const timer = isWaiting ? setInterval(() => run(signOutIfSent), LOOK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isWaiting]);

  if (!isWaiting) {
    return (
      <li class="row">
        <p class="grow">
          Signing out wipes all that this page has stored.{" "}
          {remote ? "The agent runs on." : "You will need the key and one of its relays to come back."}
        </p>
        <ConfirmButton label="Sign out" act={signOutIfSent} />
        {report}
      </li>
    );
  }
  return (
    <li class="stack">
      <Notice kind="warn">
        <b>
          {waitingFor === 1 ? "1 message or change has" : `${waitingFor} messages or changes have`} not reached a relay.
        </b>{" "}
        Signing out now loses what is unsent. Stay on this view, and you are signed out as soon as all is sent.
      </Notice>
      <div class="row" ref={focusLastButton}>
        <ConfirmButton label="Sign out now" act={() => login.signOut()} />
        <Button onClick={() => setWaitingFor(0)}>Stay signed in</Button>
      </div>
    </li>
  );
}
