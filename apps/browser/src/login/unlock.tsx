import { npubEncode } from "nostr-tools/nip19";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import { resume } from "./resume.ts";
import { Form, LoginScreen } from "./screen.tsx";
import { SecretField } from "./secret-field.tsx";
import { SignOut } from "./sign-out.tsx";
import type { StoredLogin } from "./stored.ts";

export function Unlock({ stored, onUnlocked }: { stored: StoredLogin; onUnlocked(access: Access): void }): VNode {
  const [password, setPassword] = useState("");
  const action = useAction();
  return (
    <LoginScreen title="Welcome back">
      <p class="muted">
        {stored.mode === "agent" ? "Unlock to run the agent" : "Unlock to talk to your agents as"}{" "}
        <span class="mono">{npubEncode(stored.pubkey)}</span>
      </p>
      <Form action={action} submit="Unlock" act={() => resume(stored, password).then(onUnlocked)} buttons={<SignOut />}>
        <SecretField
          data-first
          label="Password"
          autocomplete="current-password"
          hint="It cannot be reset. If you have lost it, sign out, and sign in again with the key or the bunker."
          value={password}
          onValue={setPassword}
        />
      </Form>
    </LoginScreen>
  );
}
