import { DidactylError } from "@didactyl/util";
import type { SettingsChange } from "../agent.ts";
import { type Settings, settingsSchema } from "./schema.ts";

/** Settings by path, two levels deep: `llm.model`, `timezone`. A path is the unit in which edits are merged. */
export type Flat = Map<string, unknown>;
export type Tree = Record<string, unknown>;

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function flatten(tree: Tree): Flat {
  const entries = Object.entries(tree).flatMap(([name, value]): [string, unknown][] =>
    isTree(value) ? Object.entries(value).map(([key, inner]) => [`${name}.${key}`, inner]) : [[name, value]],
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
const ENDPOINT = ["provider", "base_url", "api_key", "api", "context_tokens", "extra_body", "prices"].map(
  (key) => `llm.${key}`,
);

/**
 * Widens a patch that moves the model's endpoint, so that the new address never gets the key of the old one.
 * What the patch leaves out of the endpoint is taken from `source`, or else removed.
 */
export function withWholeEndpoint(patch: Flat, current: Flat, source: Flat): Flat {
  const address = patch.get("llm.base_url") === undefined ? "llm.provider" : "llm.base_url";
  const moves = patch.get(address) !== undefined && patch.get(address) !== current.get(address);
  return moves ? new Map([...ENDPOINT.map((path): [string, unknown] => [path, source.get(path)]), ...patch]) : patch;
}

/** `settings` after a change in the form that `configure` takes, by the same rules. */
export function changedSettings(settings: Settings, change: SettingsChange): Settings {
  const [current, patch] = [flatten(settings), checkedPatch(change)];
  return toSettings(new Map([...current, ...withWholeEndpoint(patch, current, patch)]));
}
