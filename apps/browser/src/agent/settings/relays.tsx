import { parseRelayUrl } from "@didactyl/nostr";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { Form } from "../form.tsx";
import { RelayRow } from "../overview/relay-row.tsx";
import { runCommand } from "../requests.ts";
import type { View } from "../view.ts";

const TIMEOUT_MS = 10_000;

/** A relay that never answers would hold up the agent's first writes, so one is added only once it has answered. */
function tryRelay(url: string, pubkey: string): Promise<void> {
  const socket = new WebSocket(url);
  return new Promise<void>((resolve, reject) => {
    const fail = (): void => reject(new Error(`${url} did not answer, so it was not added. Check the address.`));
    setTimeout(fail, TIMEOUT_MS);
    socket.onclose = fail;
    socket.onopen = () => socket.send(JSON.stringify(["REQ", "test", { kinds: [0], authors: [pubkey], limit: 1 }]));
    socket.onmessage = ({ data }) => /^\s*\[\s*"(EVENT|EOSE|AUTH|CLOSED)"/.test(String(data)) && resolve();
  }).finally(() => socket.close());
}

export function Relays({ agent, status }: View): VNode {
  const [typed, setTyped] = useState("");
  async function add(): Promise<void> {
    const url = parseRelayUrl(typed);
    await tryRelay(url, status.pubkey);
    await runCommand(agent, `/relays add ${url}`);
    setTyped("");
  }
  return (
    <>
      <ul class="list ruled">
        {status.relays.map((relay) => (
          <RelayRow key={relay.url} relay={relay}>
            <ConfirmButton
              quiet
              label="Drop"
              what={relay.url}
              act={() => runCommand(agent, `/relays drop ${relay.url}`)}
            />
          </RelayRow>
        ))}
      </ul>
      <Form inline submit="Test and add" act={add}>
        <Field label="Another relay" required placeholder="wss://…" value={typed} onValue={setTyped} />
      </Form>
    </>
  );
}
