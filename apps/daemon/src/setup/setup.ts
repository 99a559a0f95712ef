import type { Settings } from "@didactyl/agent";
import { clearingOldEndpoint, PROVIDERS, PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS } from "@didactyl/agent/settings";
import { DidactylError, isFields, messageOf } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { type Edit, editJsonc, parseJsonc } from "../config/jsonc.ts";
import { checkConfig, loadConfig, namedBy, parseConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { readText, writePrivate } from "../home/files.ts";
import type { Home } from "../home/home.ts";
import { commandLine, inTerminal, printable } from "../terminal/text.ts";
import { searchFromFlags } from "./search-choice.ts";

export interface SetupFlags {
  provider?: string;
  baseUrl?: string;
  model?: string;
  apiKey?: string;
  check: boolean;
  admin?: string;
  publicRelays?: boolean;
  relays?: string;
  search?: string;
  searchUrl?: string;
  searchKey?: string;
}

/** The `llm` keys to write. A key set to undefined is cleared, and a key that is absent stays as it is. */
export type ModelChoice = Pick<NonNullable<Settings["llm"]>, "provider" | "base_url" | "model" | "api_key" | "pay">;

const NEW_CONFIG = `// Didactyl's settings. Comments and trailing commas are fine. Restart the agent after a change.
{
  "version": 1
}
`;
const FLAGS = { admin: "--admin", relays: "--relays", base_url: "--base-url", api_key: "--api-key", model: "--model" };

/** The text of the config file, or that of a new one if the file is missing or blank. */
export function configText({ configFile }: Home): string {
  const saved = readText(configFile);
  return saved?.trim() ? saved : NEW_CONFIG;
}

function modelFromFlags(
  provider: string | undefined,
  given: ModelChoice,
  current: ModelChoice = {},
): ModelChoice | undefined {
  const name = provider?.toLowerCase().replace(/[^a-z]/g, "");
  if (name === "none")
    return { pay: undefined, provider: undefined, base_url: undefined, model: undefined, api_key: undefined };
  const preset = Object.entries(PROVIDERS).find(([known]) => known === name)?.[1];
  if (name !== undefined && !preset) {
    throw new DidactylError(
      "bad_flag",
      `--provider: Use one of ${Object.keys(PROVIDERS).join(", ")} or none. For any other, give --base-url.`,
    );
  }
  const base_url = given.base_url ?? preset?.baseUrl;
  if (!base_url || base_url === current.base_url) return Object.keys(given).length ? given : undefined;
  // The old key and model belong to the old endpoint: the key must never be sent to the new one.
  const choice = { provider: name, base_url, model: given.model ?? preset?.model, api_key: given.api_key };
  if (!choice.model) throw new DidactylError("bad_flag", "--model is missing: give the model's name at that endpoint.");
  return choice;
}

async function checkModel(llm: ModelChoice, config: Config, home: Home, say: (text: string) => void): Promise<void> {
  say(printable(`Trying ${llm.model}…`));
  try {
    const { tryWithTools } = await import("./trial.ts");
    const { report, remedy } = await tryWithTools(llm, config, home);
    say(printable(remedy ? `${report} ${remedy}` : report));
  } catch (error) {
    say(
      `${printable(messageOf(error))}\nYour choice is saved all the same. To change it: ${commandLine("init", home)}`,
    );
  }
}

function editsFor(text: string, current: Config, llm?: ModelChoice, admin?: string, relays?: string[]): Edit[] {
  const data = parseJsonc(text, "The config");
  const sections = isFields(data) ? data : {};
  // A key is set in place where its section exists, and blanked rather than removed: both keep the comments near it.
  function setIn(section: string, values: Record<string, unknown>): Edit[] {
    const existing = sections[section];
    if (!isFields(existing)) return Object.values(values).some(Boolean) ? [[[section], values]] : [];
    return Object.entries(values)
      .filter(([key, value]) => value !== undefined || key in existing)
      .map(([key, value]) => [[section, key], value ?? null]);
  }
  const edits = [...setIn("llm", { ...llm }), ...setIn("admin", admin ? { pubkey: npubEncode(admin) } : {})];
  if (relays && String(relays) !== String(current.relays)) edits.push([["relays"], relays]);
  return edits;
}

/** Settles the model, the admin, the relays and web search, and saves them. In a terminal it asks what flags and variables leave open. */
export async function setUp(home: Home, flags: SetupFlags): Promise<void> {
  const text = configText(home);
  const { config: current } = parseConfig(text, home.configFile);
  const { overrides, config: inForce } = loadConfig({ ...home, configRequired: false });
  const typedModel = { base_url: flags.baseUrl, model: flags.model, api_key: flags.apiKey };
  const given = checkConfig({ admin: flags.admin, relays: flags.relays, llm: typedModel }, namedBy(FLAGS));
  let llm = modelFromFlags(flags.provider, given.llm ?? {}, current.llm);
  let admin = given.admin?.pubkey;
  let relays = given.relays.length ? given.relays : undefined;
  if (flags.publicRelays !== undefined) relays ??= flags.publicRelays ? PUBLIC_RELAYS : [];
  let search = searchFromFlags(flags, current.search);
  // Flags that settle all else are from someone who wants no question.
  const isSettled = (llm || flags.provider) && admin && relays;

  const questions = inTerminal() ? await import("./questions.ts") : undefined;
  const say = questions?.say ?? console.log;
  questions?.begin();
  let mints: string[] | undefined;
  if (questions && !llm && !flags.provider && !overrides.llm?.model) {
    const { askModel } = await import("./model-questions.ts");
    ({ llm, mints } = await askModel(home, current, overrides.llm?.api_key, relays ?? inForce.relays));
  }
  llm &&= clearingOldEndpoint(current.llm, llm);
  const chosen = { ...current.llm, ...llm, ...overrides.llm };
  if (llm && chosen.model && !chosen.pay && flags.check) await checkModel(chosen, current, home, say);
  if (!overrides.admin) admin ??= await questions?.askAdmin(current.admin?.pubkey);
  if (!process.env.DIDACTYL_RELAYS) {
    relays ??= await questions?.askRelays(current.relays, Boolean(admin ?? (overrides.admin ?? current.admin)?.pubkey));
  }
  if (questions && !search && !isSettled)
    search = await (await import("./search-questions.ts")).askSearch(current.search, !current.llm?.model);

  const needsLookup = relays === PUBLIC_RELAYS && !current.lookup_relays.length;
  if (relays && flags.check) relays = await (await import("./inboxes.ts")).proveInboxes(relays, current.relays, say);

  const edits = editsFor(text, current, llm, admin, relays);
  if (search && (search.provider || current.search)) edits.push([["search"], search]);
  if (mints) edits.push(current.wallet ? [["wallet", "mints"], mints] : [["wallet"], { mints }]);
  if (needsLookup) edits.push([["lookup_relays"], PUBLIC_LOOKUP_RELAYS]);
  const edited = editJsonc(text, edits);
  // Throws, before anything is written, if the edited file would not load.
  parseConfig(edited, home.configFile);
  writePrivate(home.configFile, edited);
  (questions?.end ?? console.log)(`Saved in ${home.configFile}`);
}
