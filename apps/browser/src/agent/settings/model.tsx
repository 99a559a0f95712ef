import type { SettingsChange } from "@didactyl/agent";
import { PROVIDERS, parseHttpUrl, tryModel } from "@didactyl/agent/settings";
import type { VNode } from "preact";
import { modelFetch } from "../../runtime/fetch.ts";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../form.tsx";
import type { View } from "../view.ts";

/** A part of a form, shared by the first run and the settings. `change` and `test` throw what is wrong. */
export interface FormPart {
  fields: VNode;
  change(): SettingsChange;
  test(): Promise<string>;
}

const PRESETS = new Map(Object.entries(PROVIDERS));
const OPTIONS = {
  ...Object.fromEntries([...PRESETS].map(([name, { label }]) => [name, label])),
  "": "Another address",
};

export function useModelPart({ agent }: View): FormPart {
  const stored = agent.settings().llm ?? {};
  const storedUrl = stored.base_url ?? PRESETS.get(stored.provider ?? "")?.baseUrl;
  const address = storedUrl ?? PROVIDERS.openai.baseUrl;
  const { values, bind, set } = useFields({
    url: address,
    model: stored.model ?? (storedUrl ? "" : (PROVIDERS.openai.model ?? "")),
    key: "",
  });
  const [provider = "", preset] = [...PRESETS].find(([, { baseUrl }]) => baseUrl === values.url) ?? [];

  function choose(name: string): void {
    const chosen = PRESETS.get(name);
    set({ url: chosen?.baseUrl ?? "", model: chosen?.model ?? "", key: "" });
  }

  function llm(): { base_url: string; model: string; provider?: string; api_key?: string } {
    const base_url = parseHttpUrl(values.url);
    const stays = base_url === storedUrl;
    // The stored key goes only to the address that it was stored for.
    const api_key = values.key.trim() || (stays ? stored.api_key : undefined);
    if (preset?.needsKey && !api_key) throw new Error(`${preset.label} needs an API key.`);
    if (!values.model.trim()) throw new Error("Give the model’s name.");
    return { base_url, api_key, model: values.model.trim(), provider: stays ? stored.provider : provider || undefined };
  }

  const keepsKey = stored.api_key && values.url === storedUrl;
  return {
    change: () => ({ llm: llm() }),
    async test() {
      await tryModel(llm(), modelFetch);
      return "The model answered.";
    },
    fields: (
      <div class="columns">
        <Field label="Provider" options={OPTIONS} value={provider} onValue={choose} />
        <Field label="Address" required placeholder="https://host/v1" {...bind("url")} />
        <Field label="Model name" required {...bind("model")} />
        <Field
          label="API key"
          type="password"
          hint={keepsKey ? "One is stored. Leave this empty to keep it." : "Sent only to this address."}
          {...bind("key")}
        />
      </div>
    ),
  };
}
