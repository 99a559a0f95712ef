import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../ui/notice.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
import type { Access } from "./access.ts";
import { daemonRelay } from "./daemon.ts";
import { Gate } from "./gate.tsx";
import type { StoredLogin } from "./stored.ts";
import { MODES, type Mode, WAYS, WAYS_IN, type Way } from "./ways.ts";

export type OnSignedIn = (stored: StoredLogin, access: Access) => void;

export function SignIn({ problem, onSignedIn }: { problem?: string; onSignedIn: OnSignedIn }): VNode {
  const [mode, setMode] = useState<Mode>("agent");
  const [way, setWay] = useState<Way>();
  const { value: form, error } = useLoaded(async () => way && import("./way-form.tsx"), [way]);
  if (way && form)
    return <form.WayForm mode={mode} way={way} onSignedIn={onSignedIn} onBack={() => setWay(undefined)} />;
  return (
    <Gate title="An agent with a key of its own">
      <p class="muted">It takes orders by Nostr DM, and keeps its memory and skills on relays. There is no account.</p>
      {(error ?? problem) && <Notice kind="error">{error ?? problem}</Notice>}
      {daemonRelay() && (
        <Notice>
          A daemon serves this page. To chat with it, open the link that <code>didactyl link</code> prints.
        </Notice>
      )}
      <fieldset class="modes">
        <legend class="unseen">What to do</legend>
        {(["agent", "admin"] as const).map((each) => (
          <label key={each} class="choice">
            <input type="radio" name="mode" checked={mode === each} onChange={() => setMode(each)} />
            <b>{MODES[each].title}</b>
            <span class="muted small">{MODES[each].about}</span>
          </label>
        ))}
      </fieldset>
      <div class="ways">
        {WAYS_IN[mode].map((each) => (
          <button key={each} type="button" onClick={() => setWay(each)}>
            <b>{WAYS[each].title}</b>
            <span class="muted small">{WAYS[each].about}</span>
          </button>
        ))}
      </div>
    </Gate>
  );
}
