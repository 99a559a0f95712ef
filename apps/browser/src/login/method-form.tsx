import { generateSecretKey } from "nostr-tools/pure";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Field } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { Qr } from "../ui/qr.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import { METHODS, type Method, type Mode } from "./choices.ts";
import { isKey, withKey } from "./methods/typed-key.ts";
import { parseRelays, RelayFields, type TypedRelays, type Where } from "./relay-fields.tsx";
import { Form, LoginScreen } from "./screen.tsx";
import { SecretField } from "./secret-field.tsx";
import { SeedWords } from "./seed-words.tsx";
import type { OnSignedIn } from "./sign-in.tsx";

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
  const [relayCheck, setRelayCheck] = useState<VNode>();
  const [unmounted] = useState(() => new AbortController());
  /** Kept from one attempt to the next, since a bunker's link lets in only the first key that uses it. */
  const [clientKey] = useState(generateSecretKey);
  const gained = useRef<Access>(undefined);
  const action = useAction();
  useEffect(
    () => () => {
      unmounted.abort();
      gained.current?.close?.();
    },
    [],
  );

  async function gainAccess(relays: string[]): Promise<Access> {
    switch (method) {
      case "create":
      case "key":
        return { ...(await withKey(text, password)), newKey: method === "create" };
      case "bunker": {
        const pairing = { link: text, relays, clientKey, onInvitation: setInvitation, signal: unmounted.signal };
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
    gained.current?.close?.();
    const access = await gainAccess(where.relays);
    gained.current = access;
    function finish(settled: Where, as = mode): void {
      gained.current = undefined;
      if (unmounted.signal.aborted) access.close?.();
      else onSignedIn({ version: 1, mode: as, pubkey: access.pubkey, lock: access.lock, ...settled }, access);
    }
    if (mode === "admin" || method === "npub") return finish(where);

    const { checkRelays, RelayCheck } = await import("./relay-check.tsx");
    const doubt = await checkRelays(access, where);
    if (!doubt || unmounted.signal.aborted) return finish(where);
    function backToForm(edited: TypedRelays): void {
      setTyped(edited);
      setRelayCheck(undefined);
    }
    setRelayCheck(<RelayCheck access={access} doubt={doubt} onSettled={finish} onBack={backToForm} />);
  }

  if (relayCheck) return relayCheck;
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

  const input = { "data-first": true, value: text, onValue: setText };
  const { title, about } = METHODS[method];
  return (
    <LoginScreen title={title}>
      <Form action={action} submit={method === "create" ? "Create the agent" : "Sign in"} act={signIn} buttons={back}>
        {method === "create" ? <SeedWords words={text} onWords={setText} /> : <p class="muted">{about}</p>}
        {method === "key" && (
          <SecretField
            {...input}
            label="Secret key or seed phrase"
            hint="An nsec, 64 hex digits, an ncryptsec, or 12 or 24 words with a space or Enter between them. It never leaves this browser."
            rows={4}
            takesWords={!isKey(text)}
          />
        )}
        {method === "bunker" && (
          <SecretField
            {...input}
            label="Bunker link"
            hint="Paste a bunker:// link, or leave this empty to get a QR code."
            rows={4}
          />
        )}
        {method === "npub" && (
          <Field {...input} label="Public key" hint="An npub. Private records stay closed, and nothing runs." />
        )}
        {WITH_PASSWORD.includes(method) && (
          <SecretField
            label="Password"
            autocomplete="new-password"
            hint="At least 8 characters. It encrypts what this browser keeps, and is asked for on each visit."
            value={password}
            onValue={setPassword}
          />
        )}
        <RelayFields typed={typed} onChange={setTyped} newKey={method === "create"} />
        {action.busy && method === "bunker" && <Notice>If your bunker asks for approval, give it there.</Notice>}
      </Form>
    </LoginScreen>
  );
}
