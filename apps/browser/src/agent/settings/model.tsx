import type { SettingsChange } from "@didactyl/agent";
import { findLocalServers, PROVIDERS, parseHttpUrl } from "@didactyl/agent/settings";
import { providersOf, sameEndpoint } from "@didactyl/core/models";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { modelFetch } from "../../runtime/fetch.ts";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { type Fields, useFields } from "../fields.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { checkSettings } from "./saving.tsx";

/** A part of a form, shared by the first run and the settings. `change` and `test` throw what is wrong. */
export interface FormPart extends Pick<Fields<string>, "save"> {
  fields: VNode;
  change(): SettingsChange;
  test(): Promise<string | VNode>;
}

const PRESETS = new Map(Object.entries(PROVIDERS));
const OPTIONS = {
  ...Object.fromEntries([...PRESETS].map(([name, { label }]) => [name, label])),
  "": "Another address",
};

export function useModelPart(view: View, form = "first-run"): FormPart {
  const { agent, session } = view;
  const stored = agent.settings().llm ?? {};
  const storedUrl = providersOf(stored).main?.base_url;
  const fields = useFields(view, `${form} model`, {
    url: storedUrl ?? PROVIDERS.openai.baseUrl,
    model: stored.model ?? (storedUrl ? "" : (PROVIDERS.openai.model ?? "")),
    key: "",
    /** The address that the typed key was first used with. It is not shown, or sent, with any other. */
    keyUrl: "",
  });
  const { values, bind, set } = fields;
  const key = !values.keyUrl || sameEndpoint(values.keyUrl, values.url) ? values.key : "";
  const stays = storedUrl !== undefined && sameEndpoint(storedUrl, values.url);
  const keepsKey = stays && Boolean(providersOf(stored).main?.api_key);
  const [listed, setListed] = useState({ url: "", models: [] as string[] });
  const [provider = "", preset] = [...PRESETS].find(([, { baseUrl }]) => baseUrl === values.url) ?? [];
  const models = listed.url === values.url ? listed.models : [];

  function choose(name: string): void {
    const chosen = PRESETS.get(name);
    set({ url: chosen?.baseUrl ?? "", model: chosen?.model ?? "", key: "" });
  }

  /** The stored key is never named. The agent keeps it for as long as the address stays. */
  function endpoint(): NonNullable<SettingsChange["llm"]> {
    const base_url = parseHttpUrl(values.url);
    const api_key = key.trim() || undefined;
    if (preset?.needsKey && !api_key && !keepsKey) throw new Error(`${preset.label} needs an API key.`);
    checkSettings({ llm: { api_key } });
    if (api_key) set({ keyUrl: base_url });
    if (stays) return api_key ? { base_url, api_key } : {};
    return { base_url, api_key, provider: provider || undefined };
  }

  function llm(): NonNullable<SettingsChange["llm"]> {
    const server = endpoint();
    const model = values.model.trim();
    if (!model) throw new Error("Give the model’s name.");
    return { ...server, model };
  }

  function offer(url: string, found: string[]): void {
    setListed({ url, models: found });
    const kept = found.find((name) => name === values.model || name === `${values.model}:latest`);
    set({ model: kept ?? found[0] ?? values.model });
  }

  async function list(): Promise<string | undefined> {
    const found = await agent.listModels(endpoint());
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

  const choices = { ...Object.fromEntries(models.map((name) => [name, name])), "": "Another name…" };
  return {
    save: fields.save,
    change: () => ({ llm: llm() }),
    async test() {
      const { report, remedy } = await agent.tryModel(llm());
      return remedy ? <Notice kind="warn">{`${report} ${remedy}`}</Notice> : report;
    },
    fields: (
      <>
        <div class="columns">
          <Field label="Provider" options={OPTIONS} value={provider} onValue={choose} />
          <Field
            label="Address"
            required
            placeholder="https://host/v1"
            hint={session.remote && "As the agent’s own machine reaches it."}
            {...bind("url")}
          />
          <Field
            label="API key"
            type="password"
            hint={keepsKey ? "One is stored. Leave this empty to keep it." : "Sent only to this address."}
            value={key}
            onValue={(text) => set({ key: text, keyUrl: "" })}
          />
          {models.length > 0 ? (
            <Field
              label="Model name"
              options={choices}
              {...bind("model")}
              onValue={(model) => (model ? set({ model }) : setListed({ url: "", models: [] }))}
            />
          ) : (
            <Field label="Model name" required {...bind("model")} />
          )}
        </div>
        <div class="row">
          <ActionButton label="List its models" act={list} />
          {!session.remote && <ActionButton label="Find a local server" act={findLocal} />}
        </div>
      </>
    ),
  };
}
