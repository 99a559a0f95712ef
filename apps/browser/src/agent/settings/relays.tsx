import { parseRelayUrl } from "@didactyl/nostr";
import type { VNode } from "preact";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import { RelayRow } from "../overview/relay-row.tsx";
import { runCommand } from "../requests.ts";
import type { View } from "../view.ts";

export function Relays(view: View): VNode {
  const { agent, status } = view;
  const { values, bind, save } = useFields(view, "relay", { url: "" });
  async function add(): Promise<void> {
    const url = parseRelayUrl(values.url);
    await (await import("./prove-relay.ts")).proveRelay(url);
    await runCommand(agent, `/relays add ${url}`);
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
      <Form inline submit="Test and add" act={() => save(add)}>
        <Field label="Another relay" required placeholder="wss://…" {...bind("url")} />
      </Form>
    </>
  );
}
