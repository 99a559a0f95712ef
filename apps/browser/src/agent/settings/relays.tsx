import { parseRelayUrl } from "@didactyl/nostr";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { Form } from "../form.tsx";
import { RelayRow } from "../overview/relay-row.tsx";
import { runCommand } from "../requests.ts";
import type { View } from "../view.ts";

export function Relays({ agent, status }: View): VNode {
  const [typed, setTyped] = useState("");
  async function add(): Promise<void> {
    const url = parseRelayUrl(typed);
    await (await import("./prove-relay.ts")).proveRelay(url);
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
