import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Field } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { Qr } from "../ui/qr.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import { Form, Gate } from "./gate.tsx";
import { parseRelays, RelayFields } from "./relay-fields.tsx";
import { SeedWords } from "./seed-words.tsx";
import type { OnSignedIn } from "./sign-in.tsx";
import type { StoredLogin } from "./stored.ts";
import { type Mode, WAYS, type Way } from "./ways.ts";

const ASKED: Partial<Record<Way, { label: string; hint: string; type?: "password" }>> = {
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
const WITH_PASSWORD: Way[] = ["create", "key", "bunker"];

interface WayFormProps {
  mode: Mode;
  way: Way;
  onSignedIn: OnSignedIn;
  onBack(): void;
}

export function WayForm({ mode, way, onSignedIn, onBack }: WayFormProps): VNode {
  const [text, setText] = useState("");
  const [password, setPassword] = useState("");
  const [typed, setTyped] = useState({ relays: "", lookupRelays: "" });
  const [invitation, setInvitation] = useState<string>();
  const [doubt, setDoubt] = useState<{ reason: string; stored: StoredLogin; access: Access }>();
  const [left] = useState(() => new AbortController());
  const action = useAction();
  useEffect(() => () => left.abort(), []);

  async function gainAccess(relays: string[]): Promise<Access> {
    switch (way) {
      case "create":
      case "key":
        return { ...(await (await import("./methods/key.ts")).withKey(text, password)), newKey: way === "create" };
      case "bunker": {
        const pairing = { link: text, relays, onInvitation: setInvitation, signal: left.signal };
        return (await import("./methods/bunker.ts"))
          .withBunker(pairing, password)
          .finally(() => setInvitation(undefined));
      }
      case "npub":
        return (await import("./methods/read-only.ts")).withPublicKey(text);
      default:
        return (await import("./methods/extension.ts")).withExtension(way);
    }
  }

  async function signIn(): Promise<void> {
    const where = parseRelays(typed);
    const access = await gainAccess(where.relays);
    const stored: StoredLogin = { version: 1, mode, pubkey: access.pubkey, lock: access.lock, ...where };
    const mayBePersonal = mode === "agent" && way !== "create" && way !== "npub";
    const reason =
      mayBePersonal && (await (await import("./personal.ts")).doubtAbout(access, Object.values(where).flat()));
    if (left.signal.aborted) return;
    if (reason) setDoubt({ reason, stored, access });
    else onSignedIn(stored, access);
  }

  if (doubt) {
    return (
      <Gate title="Is this your own key?">
        <Notice kind="warn">{doubt.reason}</Notice>
        <p>
          An agent on your own key could post and send messages in your name, and would add to your relay lists. Give an
          agent a key of its own, and use yours to talk to it.
        </p>
        <div class="row">
          <Button kind="primary" onClick={() => onSignedIn({ ...doubt.stored, mode: "admin" }, doubt.access)}>
            Talk to my agents instead
          </Button>
          <Button kind="danger" onClick={() => onSignedIn(doubt.stored, doubt.access)}>
            Run an agent on it
          </Button>
          {/* A reload drops the key and any bunker connection. */}
          <Button kind="quiet" onClick={() => location.reload()}>
            Start over
          </Button>
        </div>
      </Gate>
    );
  }

  const back = (
    <Button kind="quiet" onClick={onBack}>
      Back
    </Button>
  );
  if (invitation) {
    return (
      <Gate title="Scan this with your signer">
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
      </Gate>
    );
  }

  const asked = ASKED[way];
  return (
    <Gate title={WAYS[way].title}>
      <Form action={action} submit={way === "create" ? "Create the agent" : "Sign in"} act={signIn} buttons={back}>
        {way === "create" ? <SeedWords words={text} onWords={setText} /> : <p class="muted">{WAYS[way].about}</p>}
        {asked && <Field data-first {...asked} value={text} onValue={setText} />}
        {WITH_PASSWORD.includes(way) && (
          <Field
            label="Password"
            type="password"
            autocomplete="new-password"
            hint="At least 8 characters. It encrypts what this browser keeps, and is asked for on each visit."
            value={password}
            onValue={setPassword}
          />
        )}
        <RelayFields typed={typed} onChange={setTyped} newKey={way === "create"} />
      </Form>
    </Gate>
  );
}
