import { type PaidProvider, PROVIDER_WARNING, payingAt, priceInWords } from "@didactyl/agent/settings";
import { plural } from "@didactyl/util";
import { useState } from "preact/hooks";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import type { FormPart } from "./model.tsx";

const hostOf = ({ base_url }: PaidProvider): string => new URL(base_url).host;

/** The choice of a provider that is paid in sats, and of a model there. */
export function usePaidModelPart({ agent }: View): Pick<FormPart, "fields" | "change"> {
  const [address, setAddress] = useState("");
  const [providers, setProviders] = useState<PaidProvider[]>([]);
  const [chosen, setChosen] = useState({ url: "", model: "" });
  const provider = providers.find(({ base_url }) => base_url === chosen.url) ?? providers[0];
  const model = provider?.models.find(({ id }) => id === chosen.model)?.id ?? "";
  const ours = agent.settings().wallet?.mints ?? [];
  const newMint = provider?.mints.some((mint) => ours.includes(mint)) ? undefined : provider?.mints[0];

  async function find(): Promise<undefined> {
    const found = await agent.listProviders(address.trim() || undefined);
    setProviders(found);
    if (found.length === 0) throw new Error("No provider that answers is announced on these relays. Give an address.");
  }

  const providerOptions = providers.map((each) => [
    each.base_url,
    `${hostOf(each)}: ${plural(each.models.length, "model")}, from ${each.models.slice(0, 1).map(priceInWords)}`,
  ]);
  const modelOptions = provider?.models.map((each) => [each.id, `${each.id}: ${priceInWords(each)}`]) ?? [];
  return {
    change() {
      if (!provider || !model) throw new Error("Find the providers, and choose one and its model.");
      return payingAt(provider, model, agent.settings()).change;
    },
    fields: (
      <>
        <Field
          label="A provider’s address"
          placeholder="Optional"
          hint="Leave it empty to see those that are announced on your relays. Anyone can announce one."
          value={address}
          onValue={setAddress}
        />
        <div class="row">
          <ActionButton label="Find providers" act={find} />
        </div>
        {provider && (
          <>
            <Field
              label="Paid provider"
              options={Object.fromEntries(providerOptions)}
              value={provider.base_url}
              onValue={(url) => setChosen({ url, model: "" })}
            />
            <Field
              label="Paid model"
              hint="Prices are for a million tokens. The model must be able to call tools."
              options={Object.fromEntries([["", "Choose one…"], ...modelOptions])}
              value={model}
              onValue={(id) => setChosen({ url: provider.base_url, model: id })}
            />
            <Notice kind="warn">
              {PROVIDER_WARNING}
              {newMint && ` Choosing this one adds the mint ${newMint} to the wallet.`}
            </Notice>
          </>
        )}
      </>
    ),
  };
}
