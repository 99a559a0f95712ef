import { parsePublicKey } from "@didactyl/signer-interface";
import { npubEncode } from "nostr-tools/nip19";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Form } from "../login/screen.tsx";
import { readLogin } from "../login/stored.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Field } from "../ui/field.tsx";
import { useAction } from "../ui/use-action.tsx";
import { useKept } from "../ui/use-kept.ts";
import type { Chats } from "./chats.ts";
import { RelaySettings } from "./relay-settings.tsx";

const DOTS = { connected: "good", connecting: "warn", down: "error" };

interface AgentsProps {
  chats: Chats;
  self: string;
  onAdded(pubkey: string): void;
}

/** Whom the admin talks to, as whom, and over which relays. */
export function Agents({ chats, self, onAdded }: AgentsProps): VNode {
  const key = useKept("new agent's key", "");
  const name = useKept("new agent's name", "");
  const action = useAction();
  const [stored] = useState(readLogin);
  async function add(): Promise<void> {
    const pubkey = parsePublicKey(key.get());
    await chats.add(pubkey, name.get());
    for (const field of [key, name]) field.set("");
    onAdded(pubkey);
  }
  return (
    <div class="page narrow">
      <h1>Your agents</h1>
      {chats.agents().map(({ pubkey, name }) => (
        <div key={pubkey} class="row">
          <div class="grow">
            <b>{name}</b>
            <p class="mono muted">{npubEncode(pubkey)}</p>
          </div>
          <Button kind="quiet" aria-label={`Remove ${name}`} onClick={() => action.run(() => chats.remove(pubkey))}>
            Remove
          </Button>
        </div>
      ))}
      <Card title="Add an agent">
        <Form action={action} submit="Add" act={add}>
          <Field label="The agent's npub" placeholder="npub1…" value={key.get()} onValue={key.set} />
          <Field label="Name" hint="Optional, and only for you." value={name.get()} onValue={name.set} />
        </Form>
      </Card>
      <Card title="You">
        <p class="muted">An agent answers only if this key is its admin.</p>
        <div class="row">
          <span class="mono grow">{npubEncode(self)}</span>
          <CopyButton text={npubEncode(self)} what="your npub" />
        </div>
        {chats.relays().map(({ url, state, reason }) => (
          <p key={url} class="small">
            <span class={`dot ${DOTS[state]}`} /> {url} is {state}
            {state === "down" && reason && `: ${reason}`}
          </p>
        ))}
      </Card>
      {stored && stored.lock.by !== "link" && <RelaySettings stored={stored} />}
    </div>
  );
}
