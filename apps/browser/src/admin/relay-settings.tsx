import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseRelays, RelayFields } from "../login/relay-fields.tsx";
import { Form } from "../login/screen.tsx";
import { type StoredLogin, saveLogin } from "../login/stored.ts";
import { Card } from "../ui/card.tsx";
import { useAction } from "../ui/use-action.tsx";

/** Changes the relays that were given at sign-in. */
export function RelaySettings({ stored }: { stored: StoredLogin }): VNode {
  const [typed, setTyped] = useState({
    relays: stored.relays.join("\n"),
    lookupRelays: stored.lookupRelays.join("\n"),
  });
  const action = useAction();
  async function save(): Promise<void> {
    saveLogin({ ...stored, ...parseRelays(typed) });
    location.reload();
  }
  return (
    <Card title="Your relays">
      <Form action={action} submit="Save and reload" act={save}>
        <RelayFields typed={typed} onChange={setTyped} newKey={false} />
      </Form>
    </Card>
  );
}
