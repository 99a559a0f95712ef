import { dirname } from "node:path";
import type { Settings } from "@didactyl/agent";
import { apiKeysIn } from "@didactyl/agent/settings";
import { DidactylError, isFields } from "@didactyl/util";
import type * as z from "zod";
import { readText } from "../home/files.ts";
import type { Home } from "../home/home.ts";
import { mcpSecrets } from "../mcp/config.ts";
import { withSoundEntries } from "../mcp/entries.ts";
import { parseJsonc, showKey } from "./jsonc.ts";
import { type Config, configSchema } from "./schema.ts";
import { unknownKeys } from "./unknown-keys.ts";

export interface LoadedConfig {
  /** The file, with defaults, and with the environment's relays. */
  config: Config;
  /** The file's agent settings: those that are stored on relays, as opposed to those for this machine. */
  settings: Settings;
  /** The agent settings from environment variables, which win over the file's and are never stored. */
  overrides: Settings;
  /** The API keys and tokens in all of these. */
  secrets: string[];
  warnings: string[];
}

const VARIABLES: Record<string, string> = {
  admin: "DIDACTYL_ADMIN",
  relays: "DIDACTYL_RELAYS",
  base_url: "DIDACTYL_LLM_BASE_URL",
  model: "DIDACTYL_LLM_MODEL",
  api_key: "DIDACTYL_LLM_API_KEY",
};
const FORMS: Record<string, string> = {
  object: "keys and values inside { }",
  record: "keys and values inside { }",
  array: "a list inside [ ]",
  string: "text in double quotes",
  number: "a number, with no unit or separator",
  int: "a whole number",
};
const MAX_LISTED = 20;

function fixFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type") return `Use ${FORMS[issue.expected] ?? issue.expected}.`;
  if (issue.code === "invalid_value")
    return `Use one of ${issue.values.map((value) => `"${String(value)}"`).join(", ")}.`;
  if (issue.code === "too_small") return `Use ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
  if (issue.code === "too_big") return `Use at most ${issue.maximum}.`;
  return undefined;
}

/** Drops blank and null values, as not yet filled in. `stranger_reply` is kept, since there null means silence. */
function withoutBlanks(value: unknown): unknown {
  if (!isFields(value)) return value;
  const isBlank = (inner: unknown): boolean => inner == null || (typeof inner === "string" && !inner.trim());
  const filled = Object.entries(value).filter(([key, inner]) => key === "stranger_reply" || !isBlank(inner));
  return Object.fromEntries(filled.map(([key, inner]) => [key, withoutBlanks(inner)]));
}

/**
 * Checks data in the form of config.json. Errors name a key by `nameOf`, and quote no value, since it may be secret.
 */
export function checkConfig(data: unknown, nameOf: (path: PropertyKey[]) => string): Config {
  // zod's compiled parser is faster, but takes longer to compile than this one use saves.
  const result = configSchema.safeParse(withoutBlanks(data), { error: fixFor, jitless: true });
  if (result.success) return result.data;
  const lines = result.error.issues.slice(0, MAX_LISTED).map(({ path, message }) => `${nameOf(path)}: ${message}`);
  throw new DidactylError("bad_config", lines.join("\n"));
}

/** Names a key by the flag or variable that stands for it. */
export function namedBy(names: Record<string, string>): (path: PropertyKey[]) => string {
  return (path) => path.map((key) => names[String(key)]).find(Boolean) ?? path.join(".");
}

const step = (key: PropertyKey): string => (typeof key === "number" ? `[${key}]` : `.${showKey(key)}`);
const shown = (path: PropertyKey[]): string => path.map(step).join("").slice(1);

/** `env` fills the placeholders in MCP servers' entries, and `secrets` are those of the entries. */
export function parseConfig(
  text: string,
  file: string,
  env: NodeJS.ProcessEnv = process.env,
): Pick<LoadedConfig, "config" | "warnings" | "secrets"> {
  const { data, warnings, secrets } = withSoundEntries(parseJsonc(text, file), {
    folder: dirname(file),
    env,
    check: (entry) => checkConfig({ mcp: { servers: { entry } } }, (path) => shown(path.slice(3)) || "The entry"),
  });
  const config = checkConfig(data, (path) => (path.length ? `${file}: ${shown(path)}` : file));
  const unknown = unknownKeys(configSchema, data).slice(0, MAX_LISTED);
  if (config.audience && !config.audience.admit?.length)
    unknown.push('"audience" is off, as audience.admit names nobody. Set it to "anyone", or to a list of npubs.');
  return { config, secrets, warnings: [...warnings, ...unknown].map((warning) => `${file}: ${warning}`) };
}

function agentSettings(config: Config): Settings {
  const { version, relays, lookup_relays, signer, audience, triggers, tools, mcp, http, ...settings } = config;
  return settings;
}

function secretsIn({ admin, llm, search, wallet, signer, mcp }: Config): string[] {
  return [...apiKeysIn({ admin, llm, search, wallet }), ...mcpSecrets(mcp), signer.bunker].filter(
    (secret) => secret !== undefined,
  );
}

export function loadConfig(home: Home, env: NodeJS.ProcessEnv = process.env): LoadedConfig {
  const text = readText(home.configFile);
  if (text === undefined && home.configRequired) {
    throw new DidactylError("bad_config", `There is no file at ${home.configFile}. Check the path after --config.`);
  }
  const { config, warnings, secrets } = parseConfig(text ?? "", home.configFile, env);
  const llm = { base_url: env.DIDACTYL_LLM_BASE_URL, model: env.DIDACTYL_LLM_MODEL, api_key: env.DIDACTYL_LLM_API_KEY };
  const fromEnv = checkConfig(
    { admin: env.DIDACTYL_ADMIN, relays: env.DIDACTYL_RELAYS, llm: Object.values(llm).some(Boolean) ? llm : undefined },
    namedBy(VARIABLES),
  );
  return {
    config: { ...config, relays: fromEnv.relays.length ? fromEnv.relays : config.relays },
    settings: agentSettings(config),
    overrides: agentSettings(fromEnv),
    secrets: [...secrets, ...secretsIn(config), ...secretsIn(fromEnv)],
    warnings,
  };
}
