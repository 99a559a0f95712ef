import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Field } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { Qr } from "../ui/qr.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import { METHODS, type Method, type Mode } from "./choices.ts";
import { withKey } from "./methods/typed-key.ts";
import { parseRelays, RelayFields } from "./relay-fields.tsx";
import { Form, LoginScreen } from "./screen.tsx";
import { SeedWords } from "./seed-words.tsx";
import type { OnSignedIn } from "./sign-in.tsx";
import type { StoredLogin } from "./stored.ts";

const INPUTS: Partial<Record<Method, { label: string; hint: string; type?: "password" }>> = {
  key: {
    label: "Secret key or seed phrase",
    hint: "An nsec, 64 hex digits, 12 or 24 words, or an ncryptsec. It never leaves this browser.",
    type: "password",
  },
  bunker: {
    label: "Bunker link",
    hint: "Paste a bunker:// link, or leave this empty to get a QR code.",
    type: "password",
  },
  npub: { label: "Public key", hint: "An npub. Private records stay closed, and nothing runs." },
};
const WITH_PASSWORD: Method[] = ["create", "key", "bunker"];

interface MethodFormProps {
  mode: Mode;
  method: Method;
  onSignedIn: OnSignedIn;
  onBack(): void;
}

export function MethodForm({ mode, method, onSignedIn, onBack }: MethodFormProps): VNode {
  const [text, setText] = useState("");
  const [password, setPassword] = useState("");
  const [typed, setTyped] = useState({ relays: "", lookupRelays: "" });
  const [invitation, setInvitation] = useState<string>();
  const [warning, setWarning] = useState<{ reason: string; stored: StoredLogin; access: Access }>();
  const [relayCheck, setRelayCheck] = useState<VNode>();
  const [unmounted] = useState(() => new AbortController());
  const action = useAction();
  useEffect(() => () => unmounted.abort(), []);

  async function gainAccess(relays: string[]): Promise<Access> {
    switch (method) {
      case "create":
      case "key":
        return { ...(await withKey(text, password)), newKey: method === "create" };
      case "bunker": {
        const pairing = { link: text, relays, onInvitation: setInvitation, signal: unmounted.signal };
        return (await import("./methods/bunker.ts"))
          .withBunker(pairing, password)
          .finally(() => setInvitation(undefined));
      }
      case "npub":
        return (await import("./methods/read-only.ts")).withPublicKey(text);
      default:
        return (await import("./methods/extension.ts")).withExtension(method);
    }
  }

  async function signIn(): Promise<void> {
    const where = parseRelays(typed);
    const access = await gainAccess(where.relays);
    const stored: StoredLogin = { version: 1, mode, pubkey: access.pubkey, lock: access.lock, ...where };
    const mayBePersonal = mode === "agent" && method !== "create" && method !== "npub";
    const reason =
      mayBePersonal &&
      (await (await import("./personal-key.ts")).personalKeyWarning(access, Object.values(where).flat()));
    if (unmounted.signal.aborted) return;
    if (reason) setWarning({ reason, stored, access });
    else if (mode === "agent" && method !== "npub") await runAgent(stored, access);
    else onSignedIn(stored, access);
  }

  async function runAgent(stored: StoredLogin, access: Access): Promise<void> {
    const { checkRelays, RelayCheck } = await import("./relay-check.tsx");
    const doubt = await checkRelays(access, { relays: stored.relays, lookupRelays: stored.lookupRelays });
    if (unmounted.signal.aborted) return;
    if (!doubt) return onSignedIn(stored, access);
    const onSettled = (where: Partial<StoredLogin>): void => onSignedIn({ ...stored, ...where }, access);
    setRelayCheck(<RelayCheck access={access} doubt={doubt} onSettled={onSettled} />);
  }

  if (relayCheck) return relayCheck;
  if (warning) {
    return (
      <LoginScreen title="Is this your own key?">
        <Notice kind="warn">{warning.reason}</Notice>
        <p>
          An agent on your own key could post and send messages in your name, and would add to your relay lists. Give an
          agent a key of its own, and use yours to talk to it.
        </p>
        {action.report}
        <div class="row">
          <Button kind="primary" onClick={() => onSignedIn({ ...warning.stored, mode: "admin" }, warning.access)}>
            Talk to my agents instead
          </Button>
          <Button kind="danger" onClick={() => action.run(() => runAgent(warning.stored, warning.access))}>
            {action.busy ? "One moment…" : "Run an agent on it"}
          </Button>
          {/* A reload drops the key and any bunker connection. */}
          <Button kind="quiet" onClick={() => location.reload()}>
            Start over
          </Button>
        </div>
      </LoginScreen>
    );
  }

  const back = (
    <Button kind="quiet" onClick={onBack}>
      Back
    </Button>
  );
  if (invitation) {
    return (
      <LoginScreen title="Scan this with your signer">
        <Qr text={invitation} label="QR code of the connection link" />
        <Field
          label="Connection link"
          rows={4}
          readOnly
          value={invitation}
          onValue={() => {}}
          hint="It works for five minutes."
        />
        <div class="row">
          <CopyButton text={invitation} what="the link" />
          {back}
        </div>
      </LoginScreen>
    );
  }

  const input = INPUTS[method];
  const { title, about } = METHODS[method];
  return (
    <LoginScreen title={title}>
      <Form action={action} submit={method === "create" ? "Create the agent" : "Sign in"} act={signIn} buttons={back}>
        {method === "create" ? <SeedWords words={text} onWords={setText} /> : <p class="muted">{about}</p>}
        {input && <Field data-first {...input} value={text} onValue={setText} />}
        {WITH_PASSWORD.includes(method) && (
          <Field
            label="Password"
            type="password"
            autocomplete="new-password"
            hint="At least 8 characters. It encrypts what this browser keeps, and is asked for on each visit."
            value={password}
            onValue={setPassword}
          />
        )}
        <RelayFields typed={typed} onChange={setTyped} newKey={method === "create"} />
      </Form>
    </LoginScreen>
  );
}
