import { settingsSchema } from "@didactyl/agent/settings";
import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import { ActionButton } from "../settings/action-button.tsx";
import { usePaidModelPart } from "../settings/paid-model.tsx";
import { checkSettings, saveSettings } from "../settings/saving.tsx";
import type { View } from "../view.ts";

/** `llm.pay`. */
export function Thinking(view: View): VNode {
  const { agent } = view;
  const { pay, base_url, model } = agent.settings().llm ?? {};
  const { fields, change } = usePaidModelPart(view);
  const choose = (): Promise<string> => agent.configure(change()).then(() => "Saved.");
  return (
    <Card title="Thinking, paid in sats">
      <p class="muted">
        {pay && base_url
          ? `It buys credit for ${model} at ${new URL(base_url).host}. If you choose another provider, it takes back what is left.`
          : "With no account or API key, the agent can buy its model’s time from this wallet."}
      </p>
      <Form submit="Use this model" act={choose}>
        {fields}
      </Form>
    </Card>
  );
}

/** `wallet.mints` and `wallet.nwc`. The link is never shown again. */
export function WalletSettings(view: View): VNode {
  const { agent } = view;
  const { mints = [], nwc } = agent.settings().wallet ?? {};
  const fields = useFields(view, "wallet", { mints: mints.join(", "), link: "" });

  function save(): Promise<unknown> {
    const given = { wallet: { mints: fields.values.mints, nwc: fields.values.link.trim() || undefined } };
    checkSettings(given);
    return saveSettings(agent, fields, { wallet: settingsSchema.parse(given).wallet });
  }
  const disconnect = (): Promise<unknown> => saveSettings(agent, fields, { wallet: { nwc: null } });

  return (
    <Card title="Where the sats are">
      <Form submit="Save" act={save} buttons={nwc && <ActionButton label="Disconnect my wallet" act={disconnect} />}>
        <Field
          label="Cashu mints"
          placeholder="https://mint.example"
          hint="A mint holds the bitcoin behind its ecash, and can keep it. Ecash at a mint that is not listed cannot be spent."
          {...fields.bind("mints")}
        />
        <Field
          label="Your own wallet’s link"
          type="password"
          placeholder="nostr+walletconnect://…"
          hint={
            nwc
              ? "One is stored. Leave this empty to keep it."
              : "Optional. Zaps and Lightning payments then come from your wallet. Give the link a budget there."
          }
          {...fields.bind("link")}
        />
      </Form>
    </Card>
  );
}
