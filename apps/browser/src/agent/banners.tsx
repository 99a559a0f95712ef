import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
import type { View } from "./view.ts";
import { useWarning } from "./warnings.ts";

/** What keeps the agent from working just now: a heading, and what follows from it. */
function obstacleOf({ session: { remote }, status, readOnly }: View): [string, string] | undefined {
  if (status.storageError)
    return [`${remote ? "The agent" : "This browser"} can store nothing, so all work waits.`, status.storageError];
  if (!status.relays.some(({ state }) => state === "connected")) {
    const here = navigator.onLine ? "This page reaches no relay." : "This device is offline.";
    const waiting = readOnly ? "It keeps trying." : "DMs and changes wait until a relay is reached.";
    return [remote ? "The agent reaches no relay." : here, waiting];
  }
  if (status.signerError) return [`Waiting for ${remote ? "the agent's" : "your"} signer.`, status.signerError];
  if (status.loading) return ["Fetching this agent from its relays…", "What you see may not be all of it yet."];
  return undefined;
}

/** Most agents have one runtime, so the banner about another loads when there is one. */
function Role(view: View): VNode | null {
  const { role, activeElsewhere, tookOverFrom } = view.status;
  const { remote } = view.session;
  const hasOther = Boolean(activeElsewhere || (tookOverFrom && !remote));
  const { value: loaded } = useLoaded(async () => (hasOther ? import("./role-banner.tsx") : undefined), [hasOther]);
  if (hasOther) return loaded ? <loaded.RoleBanner {...view} /> : null;
  if (role === "active") return null;
  const here = remote ? "the daemon" : "this page";
  return <Notice>Checking whether this agent runs elsewhere. Until that is known, {here} takes no DMs.</Notice>;
}

/** The notices above every view: what holds the agent up or where it runs, what is off, and the latest warning. */
export function Banners(view: View): VNode {
  const { session, readOnly } = view;
  const obstacle = obstacleOf(view);
  const { warning, dismiss } = useWarning(view);
  return (
    <div class="banners">
      {obstacle && (
        <Notice kind="warn">
          <span>
            <b>{obstacle[0]}</b> {obstacle[1]}
          </span>
        </Notice>
      )}
      {!obstacle && !readOnly && <Role {...view} />}
      {session.limitations.length > 0 && <Notice>{session.limitations.join(" ")}</Notice>}
      {warning && (
        <Notice kind="warn">
          <span class="grow">{warning}</span>
          <Button kind="quiet" onClick={dismiss}>
            Dismiss
          </Button>
        </Notice>
      )}
    </div>
  );
}
