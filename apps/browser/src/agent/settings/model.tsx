import type { Settings, SettingsChange } from "@didactyl/agent";
import {
  changedSettings,
  findLocalServers,
  listModels,
  PROVIDERS,
  parseHttpUrl,
  trialModel,
} from "@didactyl/agent/settings";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { modelFetch } from "../../runtime/fetch.ts";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { useFields } from "../form.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";

/** A part of a form, shared by the first run and the settings. `change` and `test` throw what is wrong. */
export interface FormPart {
  fields: VNode;
  change(): SettingsChange;
  test(): Promise<string | VNode>;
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
  const [listed, setListed] = useState({ url: "", models: [] as string[] });
  const [provider = "", preset] = [...PRESETS].find(([, { baseUrl }]) => baseUrl === values.url) ?? [];
  const models = listed.url === values.url ? listed.models : [];

  function choose(name: string): void {
    const chosen = PRESETS.get(name);
    set({ url: chosen?.baseUrl ?? "", model: chosen?.model ?? "", key: "" });
  }

  function endpoint(): { base_url: string; provider?: string; api_key?: string } {
    const base_url = parseHttpUrl(values.url);
    const stays = base_url === storedUrl;
    // The stored key goes only to the address that it was stored for.
    const api_key = values.key.trim() || (stays ? stored.api_key : undefined);
    if (preset?.needsKey && !api_key) throw new Error(`${preset.label} needs an API key.`);
    return { base_url, api_key, provider: stays ? stored.provider : provider || undefined };
  }

  function llm(): NonNullable<Settings["llm"]> {
    const server = endpoint();
    if (!values.model.trim()) throw new Error("Give the model’s name.");
    return { ...server, model: values.model.trim() };
  }

  function offer(url: string, found: string[]): void {
    setListed({ url, models: found });
    const kept = found.find((name) => name === values.model || name === `${values.model}:latest`);
    set({ model: kept ?? found[0] ?? values.model });
  }

  async function list(): Promise<string | undefined> {
    const { base_url, api_key, provider: name } = endpoint();
    const found = await listModels({ baseUrl: base_url, apiKey: api_key, provider: name, fetch: modelFetch });
    offer(values.url, found);
    return found.length > 0 ? undefined : "The server lists no model.";
  }

  // On request only, since a browser may ask for leave before a page reaches this machine.
  async function findLocal(): Promise<string> {
    const servers = await findLocalServers({ fetch: modelFetch });
    const server = servers.find((each) => each.models.length > 0) ?? servers[0];
    if (!server)
      throw new Error(
        `No Ollama, llama.cpp or LM Studio answers this page. Ollama does once it is started with OLLAMA_ORIGINS=${location.origin}.`,
      );
    set({ url: server.base_url, key: "" });
    offer(server.base_url, server.models);
    return `${server.label} is running here${server.models.length > 0 ? "." : ", but has no model yet."}`;
  }

  const keepsKey = stored.api_key && values.url === storedUrl;
  const choices = { ...Object.fromEntries(models.map((name) => [name, name])), "": "Another name…" };
  return {
    change: () => ({ llm: llm() }),
    async test() {
      const tried = changedSettings({ llm: stored }, { llm: llm() }).llm;
      const { report, remedy } = await trialModel({ ...tried, ...llm() }, { agent, fetch: modelFetch });
      return remedy ? <Notice kind="warn">{`${report} ${remedy}`}</Notice> : report;
    },
    fields: (
      <>
        <div class="columns">
          <Field label="Provider" options={OPTIONS} value={provider} onValue={choose} />
          <Field label="Address" required placeholder="https://host/v1" {...bind("url")} />
          <Field
            label="API key"
            type="password"
            hint={keepsKey ? "One is stored. Leave this empty to keep it." : "Sent only to this address."}
            {...bind("key")}
          />
          {models.length > 0 ? (
            <Field
              label="Model name"
              options={choices}
              value={values.model}
              onValue={(model) => (model ? set({ model }) : setListed({ url: "", models: [] }))}
            />
          ) : (
            <Field label="Model name" required {...bind("model")} />
          )}
        </div>
        <div class="row">
          <ActionButton label="List its models" act={list} />
          <ActionButton label="Find a local server" act={findLocal} />
        </div>
      </>
    ),
  };
}
