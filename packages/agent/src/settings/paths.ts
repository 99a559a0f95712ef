import { providersOf, sameEndpoint } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { SettingsChange } from "../agent.ts";
import { type Settings, settingsSchema } from "./schema.ts";

/** Settings by path, two levels deep: `llm.model`, `timezone`. A path is the unit in which edits are merged. */
export type Flat = Map<string, unknown>;
export type Tree = Record<string, unknown>;

/** Stands for a value that must be recognised later but not stored, such as an API key. */
export const hashOf = (value: unknown): string => bytesToHex(sha256(utf8ToBytes(JSON.stringify(value))));

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `search` stays one path, as `llm.transcription` does, so that a new address never inherits the old one's key. */
export function flatten(tree: Tree): Flat {
  const entries = Object.entries(tree).flatMap(([name, value]): [string, unknown][] =>
    isTree(value) && name !== "search"
      ? Object.entries(value).map(([key, inner]) => [`${name}.${key}`, inner])
      : [[name, value]],
  );
  return new Map(entries.filter(([, value]) => value !== undefined));
}

/** `tree` with these paths set, or removed where the value is undefined. All else in it is kept. */
export function patched(tree: Tree, patch: Flat): Tree {
  let result = tree;
  for (const [path, value] of patch) {
    const [name = "", key] = path.split(".");
    const branch = result[name];
    result = { ...result, [name]: key ? { ...(isTree(branch) ? branch : {}), [key]: value } : value };
  }
  return JSON.parse(JSON.stringify(result));
}

/** The valid settings in a tree that another program may have written, and the paths of the invalid ones. */
export function sift(tree: Tree): { valid: Flat; invalid: string[] } {
  const valid: Flat = new Map();
  const invalid: string[] = [];
  for (const [path, value] of flatten(tree)) {
    if (value === "") continue;
    const { data } = settingsSchema.safeParse(patched({}, new Map([[path, value]])));
    if (!data && value !== null) invalid.push(path);
    for (const [known, parsed] of flatten(data ?? {})) valid.set(known, parsed);
  }
  return { valid, invalid };
}

export function toSettings(flat: Flat): Settings {
  return settingsSchema.parse(patched({}, flat));
}

/** A change as paths, in one spelling, with undefined for what is to go. Throws what is wrong with it. */
export function checkedPatch(change: Tree): Flat {
  const given = flatten(change);
  const result = settingsSchema.safeParse(patched({}, new Map([...given].filter(([, value]) => value !== null))));
  if (!result.success) {
    const faults = result.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new DidactylError("bad_setting", faults.join("\n"));
  }
  const removed = [...given].flatMap(([path, value]): [string, undefined][] =>
    value === null ? [[path, undefined]] : [],
  );
  return new Map([...removed, ...flatten(result.data)]);
}

/** The settings that are true of one server only. */
const ENDPOINT_KEYS = ["provider", "base_url", "api_key", "api", "context_tokens", "extra_body", "prices", "pay"];
const ENDPOINT = ENDPOINT_KEYS.map((key) => `llm.${key}`);

const llmOf = (flat: Flat): NonNullable<Settings["llm"]> => toSettings(flat).llm ?? {};

/** Where the main API key goes: to `base_url`, or else to the address that `provider` stands for. */
export function serverOf(flat: Flat): string | undefined {
  return providersOf(llmOf(flat)).main?.base_url;
}

export function isSameServer(a: string | undefined, b: string | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && sameEndpoint(a, b));
}

/** The further providers, with the old address written into each that would take its key to a new one. */
function pinnedProviders(before: Flat, after: Flat): Tree | undefined {
  const [was, is] = [before, after].map((flat) => providersOf(llmOf(flat)).named);
  const { providers = {} } = llmOf(before);
  const pinned = Object.entries(providers).flatMap(([name, entry]) => {
    const [base_url, now] = [was, is].map((named) => named?.get(name.trim().toLowerCase())?.base_url);
    return entry.api_key && base_url && !isSameServer(base_url, now) ? [[name, { ...entry, base_url }]] : [];
  });
  return pinned.length > 0 ? { ...providers, ...Object.fromEntries(pinned) } : undefined;
}

/**
 * Widens a patch that moves the model's endpoint, so that the new address never gets the key of the old one.
 * What the patch leaves out of the endpoint is taken from `source`, or else removed.
 */
export function withWholeEndpoint(patch: Flat, current: Flat, source: Flat): Flat {
  const [address, provider] = [patch.get("llm.base_url"), patch.get("llm.provider")];
  const moves = !isSameServer(serverOf(current), serverOf(new Map([...current, ...patch])));
  const namesAnother = address === undefined ? provider && provider !== current.get("llm.provider") : moves;
  // It also moves when `base_url` is removed, or when the further provider that `provider` names changes.
  const replaced = namesAnother ? ENDPOINT : moves ? ["llm.api_key", "llm.pay"] : [];
  const whole: Flat = new Map([...replaced.map((path): [string, unknown] => [path, source.get(path)]), ...patch]);
  if (patch.has("llm.providers") || source.has("llm.providers")) return whole;
  const providers = pinnedProviders(current, new Map([...current, ...whole]));
  return providers ? whole.set("llm.providers", providers) : whole;
}

/** `settings` after a change in the form that `configure` takes, by the same rules. */
export function changedSettings(settings: Settings, change: SettingsChange): Settings {
  const [current, patch] = [flatten(settings), checkedPatch(change)];
  return toSettings(new Map([...current, ...withWholeEndpoint(patch, current, patch)]));
}

/**
 * The rule of `changedSettings` for a program that edits a config file key by key. If `change` sets or clears
 * `base_url`, the result also holds `undefined` for each setting of the old server that `change` does not replace.
 *
 * @example
 * clearingOldEndpoint({ base_url: "https://a.test", api_key: "sk-1" }, { base_url: "https://b.test" });
 * // { base_url: "https://b.test", api_key: undefined, prices: undefined, … }
 */
export function clearingOldEndpoint(current: Settings["llm"], change: NonNullable<Settings["llm"]>): typeof change {
  if (!("base_url" in change) || change.base_url === current?.base_url) return change;
  const cleared = ENDPOINT_KEYS.filter((key) => !(key in change)).map((key) => [key, undefined]);
  return { ...change, ...Object.fromEntries(cleared) };
}

/**
 * Every API key in the settings: the main endpoint's, then those of `llm.providers`, `llm.transcription` and `search`.
 * After those come `admin.bunker` and `wallet.nwc`, each with the secret in it.
 *
 * @example
 * const safe = apiKeysIn(agent.settings()).reduce((text, key) => text.replaceAll(key, "[secret]"), line);
 */
export function apiKeysIn({ llm, search, admin, wallet }: Settings): string[] {
  const holders = [llm, ...Object.values(llm?.providers ?? {}), llm?.transcription, search];
  const links = [admin?.bunker, wallet?.nwc].flatMap((link) => [link, /secret=([^&\s"'>]+)/.exec(link ?? "")?.[1]]);
  return [...holders.map((holder) => holder?.api_key), ...links].filter((key) => key !== undefined);
}
