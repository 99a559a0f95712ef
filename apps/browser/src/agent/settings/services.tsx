// The services that the agent reads the world with. Each setting is saved whole, and keeps its key while its address stays.
import { parseHttpUrl, settingsSchema } from "@didactyl/agent/settings";
import { isPrivateHost } from "@didactyl/util";
import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import type { View } from "../view.ts";
import { checkSettings, saveSettings } from "./saving.tsx";

const PROVIDERS = { "": "Nowhere", duckduckgo: "DuckDuckGo, with no key", searxng: "SearXNG", brave: "Brave" };
const TRUST = { no: "As text by others, so acting on it asks first", yes: "As my own words, even if forwarded" };
const KEEPS_KEY = "Empty keeps the saved one, while the address stays.";

const addressIn = (typed: string): string | undefined => (typed.trim() ? parseHttpUrl(typed) : undefined);

export function WebSearch(view: View): VNode {
  const { agent, session } = view;
  const stored = agent.settings().search ?? {};
  const fields = useFields(view, "search", { provider: stored.provider ?? "", url: stored.base_url ?? "", key: "" });
  const { provider, url, key } = fields.values;
  // A tab can reach only a provider that lets other sites read its answers.
  const offered = Object.entries(PROVIDERS).filter(
    ([name]) => session.remote || ["", "searxng", stored.provider].includes(name),
  );
  function save(): Promise<unknown> {
    if (!provider) return saveSettings(agent, fields, { search: null });
    const isSame = provider === stored.provider;
    const base_url = provider === "searxng" ? parseHttpUrl(url) : isSame ? stored.base_url : undefined;
    const stays = isSame && base_url === stored.base_url;
    if (base_url && !stays && isPrivateHost(new URL(base_url).hostname))
      throw new Error("Only the daemon’s config file can name a private address for search.");
    const api_key = (provider === "brave" && key.trim()) || (stays ? stored.api_key : undefined);
    if (provider === "brave" && !api_key) throw new Error("Brave needs an API key.");
    const change = { search: { provider, base_url, api_key } };
    checkSettings(change);
    return saveSettings(agent, fields, settingsSchema.parse(change));
  }
  const hint = session.remote
    ? "The provider sees the queries."
    : "A tab can reach only a SearXNG that allows this page (CORS). The daemon also has DuckDuckGo and Brave.";
  return (
    <Card title="Web search">
      <Form submit="Save" act={save}>
        <Field label="Where to search" hint={hint} options={Object.fromEntries(offered)} {...fields.bind("provider")} />
        {provider === "searxng" && <Field label="SearXNG’s address" required {...fields.bind("url")} />}
        {provider === "brave" && (
          <Field label="Brave’s key" type="password" hint={stored.api_key && KEEPS_KEY} {...fields.bind("key")} />
        )}
      </Form>
    </Card>
  );
}

export function VoiceNotes(view: View): VNode {
  const { agent } = view;
  const stored = agent.settings().llm?.transcription ?? {};
  const fields = useFields(view, "transcription", {
    url: stored.base_url ?? "",
    key: "",
    model: stored.model ?? "",
    trusted: stored.trusted ? "yes" : "no",
  });
  const { values, bind } = fields;
  function save(): Promise<unknown> {
    const base_url = addressIn(values.url);
    const transcription = {
      base_url,
      api_key: values.key.trim() || (base_url === stored.base_url ? stored.api_key : undefined),
      model: values.model.trim() || undefined,
      trusted: values.trusted === "yes",
    };
    checkSettings({ llm: { transcription } });
    return saveSettings(agent, fields, { llm: { transcription } });
  }
  return (
    <Card title="Voice notes">
      <Form submit="Save" act={save}>
        <div class="columns">
          <Field label="Transcriber’s URL" hint="Empty means the model’s own server." {...bind("url")} />
          <Field label="Transcriber’s key" type="password" hint={stored.api_key && KEEPS_KEY} {...bind("key")} />
          <Field label="Speech model" placeholder="whisper-1" {...bind("model")} />
        </div>
        <Field label="Treat a voice note" options={TRUST} {...bind("trusted")} />
      </Form>
    </Card>
  );
}
