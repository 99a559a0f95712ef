import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { saveSettings } from "./saving.tsx";

/** `admin.bunker`. The link is never shown again. */
export function YourSigner(view: View): VNode {
  const { agent } = view;
  const isStored = agent.settings().admin?.bunker !== undefined;
  const fields = useFields(view, "admin signer", { link: "" });

  async function connect(): Promise<string> {
    const { link } = fields.values;
    if (link.trim() || !isStored) {
      (await import("@didactyl/signer-interface/nip46")).parseBunkerLink(link);
      await saveSettings(agent, fields, { admin: { bunker: link } });
    }
    const { status, text } = await agent.command("/signer");
    if (status !== "answered") throw new Error(text);
    return text;
  }
  const remove = (): Promise<unknown> => saveSettings(agent, fields, { admin: { bunker: null } });

  const hint = isStored
    ? "One is stored. Leave this empty to test it."
    : "From your own signer app, such as Amber. The agent can then post, react and follow as you, and asks each time.";
  return (
    <Card title="Posting as you">
      <Form submit="Connect" act={connect} buttons={isStored && <ActionButton label="Remove" act={remove} />}>
        <Field
          label="Your signer’s link"
          type="password"
          placeholder="bunker://…"
          hint={hint}
          {...fields.bind("link")}
        />
      </Form>
    </Card>
  );
}
