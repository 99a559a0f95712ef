import { autocomplete, password, select, text } from "@clack/prompts";
import { findLocalServers, listModels, PROVIDERS, parseHttpUrl } from "@didactyl/agent/settings";
import { messageOf } from "@didactyl/util";
import { checkConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Home } from "../home/home.ts";
import { printable } from "../terminal/text.ts";
import { answer, problemWith, say } from "./questions.ts";
import type { ModelChoice } from "./setup.ts";

const MODELS_SHOWN = 8;
/** No model's name holds a space. */
const ANOTHER = "another name";

interface Server {
  label: string;
  provider?: string;
  base_url: string;
  needsKey?: boolean;
  /** The model to suggest. */
  model?: string;
  /** Set for a server that was found running. */
  models?: string[];
}

async function askApiKey(message: string): Promise<string | undefined> {
  const parse = (api_key = ""): string | undefined => checkConfig({ llm: { api_key } }, () => "API key").llm?.api_key;
  return parse(await answer(password({ message, validate: problemWith(parse), clearOnError: true })));
}

/** Servers that run on this machine come first. Undefined leaves the model as it is. */
async function askServer(current: ModelChoice | undefined): Promise<Server | "paid" | undefined> {
  const presets = Object.entries(PROVIDERS).map(
    ([provider, preset]): Server => ({ ...preset, provider, base_url: preset.baseUrl }),
  );
  const running = (await findLocalServers({ ollamaHost: process.env.OLLAMA_HOST })).map(
    (found): Server => ({ ...presets.find(({ provider }) => provider === found.provider), ...found, needsKey: false }),
  );
  const servers = [
    ...running,
    ...presets.filter((preset) => !running.some(({ provider }) => provider === preset.provider)),
  ];
  const keep = current?.model
    ? { label: `Keep ${printable(current.model)}` }
    : { label: "None for now", hint: "slash commands still work" };
  const ready = current?.model ? -1 : servers.findIndex(({ models }) => models?.length);
  const choice = await answer(
    select<number | "keep" | "url" | "paid">({
      message: "Which model should it think with?",
      initialValue: ready < 0 ? "keep" : ready,
      options: [
        { value: "keep", ...keep },
        ...servers.map(({ label, model, models, base_url }, value) =>
          models
            ? { value, label: `${label}, running here`, hint: new URL(base_url).host }
            : { value, label, hint: model },
        ),
        { value: "url", label: "Another URL", hint: "any OpenAI-compatible endpoint" },
        { value: "paid", label: "No account: pay in sats", hint: "it buys credit with ecash" },
      ],
    }),
  );
  if (choice === "paid") return choice;
  if (choice !== "url") return choice === "keep" ? undefined : servers[choice];
  const typed = text({
    message: "Its URL",
    placeholder: "http://localhost:8080/v1",
    validate: problemWith(parseHttpUrl),
  });
  return { label: "The server", base_url: parseHttpUrl(await answer(typed)) };
}

async function askName(models: string[], suggested: string | undefined): Promise<string> {
  if (models.length > 0) {
    const options = [
      ...models.map((value) => ({ value, label: printable(value) })),
      { value: ANOTHER, label: "Another name…" },
    ];
    const initialValue = models.find((name) => name === suggested || name === `${suggested}:latest`);
    const message = models.length > MODELS_SHOWN ? "Which of its models? Type to search." : "Which of its models?";
    const validate = (value: unknown): string | undefined =>
      value ? undefined : 'No model matches. Search for "another" to type any name.';
    const chosen = await answer(
      autocomplete<string>({ message, options, initialValue, maxItems: MODELS_SHOWN, validate }),
    );
    if (chosen !== ANOTHER) return chosen;
  }
  const validate = (typed?: string): string | undefined =>
    typed?.trim() || suggested ? undefined : "Give the name that the server knows it by.";
  return (
    (await answer(text({ message: "The model's name", placeholder: suggested, validate })))?.trim() || (suggested ?? "")
  );
}

async function askModelAt(server: Server, current?: ModelChoice, keyInEnvironment?: string): Promise<ModelChoice> {
  const { provider, base_url, needsKey } = server;
  const kept = base_url === current?.base_url ? current : undefined;
  let api_key = kept?.api_key;
  if (!keyInEnvironment && needsKey !== false) {
    const hint = api_key ? "Enter keeps the saved one" : needsKey ? "Enter to add it later" : "Enter if it needs none";
    api_key = (await askApiKey(`Its API key (${hint})`)) ?? api_key;
  }
  const apiKey = keyInEnvironment ?? api_key;
  const explain = (error: unknown): string[] => {
    say(printable(messageOf(error)));
    return [];
  };
  const models =
    server.models ??
    (needsKey && !apiKey ? [] : await listModels({ baseUrl: base_url, provider, apiKey }).catch(explain));
  if (provider === "ollama" && server.models?.length === 0)
    say(`Ollama has no model yet. Get one with: ollama pull ${server.model}`);
  return { provider, base_url, model: await askName(models, kept?.model ?? server.model), api_key };
}

/** Without `llm`, the model stays as it is. `mints` is the new `wallet.mints`. */
export async function askModel(
  home: Home,
  config: Config,
  keyInEnvironment?: string,
  relays?: string[],
): Promise<{ llm?: ModelChoice; mints?: string[] }> {
  const server = await askServer(config.llm);
  if (server !== "paid") return { llm: server && (await askModelAt(server, config.llm, keyInEnvironment)) };
  if (keyInEnvironment) {
    say("DIDACTYL_LLM_API_KEY would take the place of the key that it buys.\nUnset it first, or choose another model.");
    return askModel(home, config, keyInEnvironment, relays);
  }
  const paid = await (await import("./paid-questions.ts")).askPaidModel(home, config, relays);
  return paid ?? askModel(home, config, keyInEnvironment, relays);
}
