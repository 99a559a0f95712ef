import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Notice } from "../ui/notice.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
import type { Access } from "./access.ts";
import { METHODS, METHODS_BY_MODE, type Method, MODES, type Mode } from "./choices.ts";
import { daemonRelay } from "./daemon.ts";
import { LoginScreen } from "./screen.tsx";
import type { StoredLogin } from "./stored.ts";

export type OnSignedIn = (stored: StoredLogin, access: Access) => void;

export function SignIn({ problem, onSignedIn }: { problem?: string; onSignedIn: OnSignedIn }): VNode {
  const [mode, setMode] = useState<Mode>("agent");
  const [method, setMethod] = useState<Method>();
  const { value: form, error } = useLoaded(async () => method && import("./method-form.tsx"), [method]);
  if (method && form)
    return <form.MethodForm mode={mode} method={method} onSignedIn={onSignedIn} onBack={() => setMethod(undefined)} />;
  return (
    <LoginScreen title="An agent with a key of its own">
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
      <div class="methods">
        {METHODS_BY_MODE[mode].map((each) => (
          <button key={each} type="button" onClick={() => setMethod(each)}>
            <b>{METHODS[each].title}</b>
            <span class="muted small">{METHODS[each].about}</span>
          </button>
        ))}
      </div>
    </LoginScreen>
  );
}
