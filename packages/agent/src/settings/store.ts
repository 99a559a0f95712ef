// Settings come from three places. The records on the relays are the lasting copy. The config file's values count only
// where they differ from the last start's, and are then written to the records, so that an old file does not undo a
// change made by DM. Overrides, such as the environment, win over both and are never stored.
import { identifierOf, isSignerAway, type Network, RECORD, type Records, type Store } from "@didactyl/nostr";
import { DidactylError, keyedQueue, messageOf, readKey } from "@didactyl/util";
import * as z from "zod";
import { createRetriedTask } from "../retry.ts";
import {
  type Flat,
  flatten,
  hashOf,
  isSameServer,
  isTree,
  patched,
  serverOf,
  sift,
  type Tree,
  toSettings,
  withWholeEndpoint,
} from "./paths.ts";
import type { Settings } from "./schema.ts";

const LLM = "llm_config";
const AGENT = "agent_config";
const SHARED = "user-settings";
const FILE_KEY = "meta/settings-file";

const treeSchema = z.record(z.string(), z.unknown());
/** The file at the last start, as hashes since it holds API keys, and its changes that are not yet on relays. */
const fileSchema = z.object({ hashes: z.record(z.string(), z.string()), pending: z.array(z.string()) });

export interface SettingsStore {
  current(): Settings;
  /** Stores the file's changes. Rejects while the records cannot be written. */
  storePending(): Promise<void>;
  /** Sets paths such as `llm.model`, or removes those whose value is undefined. */
  change(patch: Flat): Promise<void>;
  /** Copies the model settings to `global_llm`, where the key's other apps look for them. */
  shareModel(): Promise<void>;
  reload(): Promise<void>;
}

export interface SettingsSources {
  file: Settings;
  overrides: Settings;
  onChange(settings: Settings): void;
}

const isLlm = (path: string): boolean => path.startsWith("llm.");
const only = (flat: Flat, keep: (path: string) => boolean): Flat => new Map([...flat].filter(([path]) => keep(path)));

const over = (base: Flat, patch: Flat, source: Flat): Flat =>
  new Map([...base, ...withWholeEndpoint(patch, base, source)]);

/** What the file adds to an address among the overrides. If it names another server, that is all but its keys. */
function besideOverrides(file: Flat, overrides: Flat): Flat {
  const server = serverOf(file);
  if (!server || isSameServer(server, serverOf(overrides))) return file;
  return only(file, (path) => path !== "llm.api_key" && path !== "llm.providers");
}

export async function openSettingsStore(
  network: Network,
  store: Store,
  records: Records,
  options: SettingsSources,
): Promise<SettingsStore> {
  const { storage, warn } = network;
  const file = flatten(options.file);
  const overrides = flatten(options.overrides);
  const hashes = Object.fromEntries([...file].map(([path, value]) => [path, hashOf(value)]));
  const last = (await readKey(storage, FILE_KEY, fileSchema)) ?? { hashes: {}, pending: [] };
  const changed = Object.keys({ ...hashes, ...last.hashes }).filter((path) => hashes[path] !== last.hashes[path]);
  // A new key in the file is for the file's server, even if the stored settings have moved on to another.
  if (changed.includes("llm.api_key") && file.has("llm.api_key"))
    changed.push(...["llm.base_url", "llm.provider"].filter((path) => file.has(path)));
  let pending: Flat = new Map([...last.pending, ...changed].map((path) => [path, file.get(path)]));
  const savePending = (): Promise<void> =>
    storage.write({ [FILE_KEY]: JSON.stringify({ hashes, pending: [...pending.keys()] }) });
  if (changed.length > 0) await savePending();

  const hasLooseKey = overrides.get("llm.api_key") && !serverOf(overrides);
  const overrideKey = hasLooseKey
    ? await (await import("./override-key.ts")).openOverrideKey(storage, overrides.get("llm.api_key"), file)
    : undefined;
  const queue = keyedQueue();
  const reported = new Set<string>();
  let withoutOverrides: Flat = new Map();
  let current: Settings = {};

  function warnOnce(message: string): void {
    if (!reported.has(message)) warn("settings", message);
    reported.add(message);
  }

  /** The valid settings in a record, or `fallback` if it cannot be read. */
  async function stored(d: string, asSettings: (tree: Tree) => Tree, fallback: Flat): Promise<Flat> {
    try {
      const { valid, invalid } = sift(asSettings((await records.json(d, treeSchema).peek()) ?? {}));
      if (invalid.length > 0)
        warnOnce(`The record "${d}" has unusable values, which are ignored: ${invalid.join(", ")}.`);
      return valid;
    } catch (error) {
      if (isSignerAway(error)) throw error;
      warnOnce(messageOf(error));
      return fallback;
    }
  }

  const reload = (): Promise<void> =>
    queue.run("reload", async () => {
      const shared = await stored(SHARED, ({ global_llm }) => ({ llm: global_llm }), new Map());
      const llm = await stored(LLM, (tree) => ({ llm: tree }), only(file, isLlm));
      const rest = await stored(
        AGENT,
        ({ llm: _, ...tree }) => tree,
        only(file, (path) => !isLlm(path)),
      );
      withoutOverrides = over(new Map([...over(shared, llm, llm), ...rest]), pending, file);
      await overrideKey?.tieTo(withoutOverrides);
      const mismatch = overrideKey?.mismatch(withoutOverrides);
      if (mismatch) warnOnce(mismatch);
      const winning = only(overrides, (path) => !(mismatch && path === "llm.api_key"));
      const next = toSettings(over(withoutOverrides, winning, besideOverrides(file, overrides)));
      if (JSON.stringify(next) === JSON.stringify(current)) return;
      current = next;
      options.onChange(current);
    });

  /** Each record is written on its own, so one that cannot be read does not hold up the other. */
  async function write(patch: Flat, source: Flat, background: boolean): Promise<void> {
    async function edit(d: string, part: Flat, change: (tree: Tree) => Tree): Promise<void> {
      if (part.size === 0) return;
      await records.json(d, treeSchema).edit(
        (tree = {}) => {
          const after = change(tree);
          return JSON.stringify(after) === JSON.stringify(tree) ? undefined : after;
        },
        { background },
      );
      pending = only(pending, (path) => !part.has(path));
      await savePending();
    }
    const [llmPart, restPart] = [only(patch, isLlm), only(patch, (path) => !isLlm(path))];
    const outcomes = await Promise.allSettled([
      edit(LLM, llmPart, (llm) => {
        const after = patched({ llm }, withWholeEndpoint(llmPart, sift({ llm }).valid, source)).llm;
        return isTree(after) ? after : llm;
      }),
      edit(AGENT, restPart, (tree) => patched({ version: 1, ...tree }, restPart)),
    ]);
    await reload();
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  const reloading = createRetriedTask(network, "Reading the settings", reload);
  store.onChange((event) => {
    if (event.kind === RECORD && [LLM, AGENT, SHARED].includes(identifierOf(event))) reloading.start();
  });

  return {
    reload,
    current: () => current,
    storePending: () => queue.run("write", async () => (pending.size > 0 ? write(pending, file, true) : undefined)),
    async change(patch) {
      const fixed = [...patch.keys()].find((path) => overrides.has(path) && overrides.get(path) !== patch.get(path));
      if (fixed) {
        const message = `${fixed} is fixed by the environment or the program that runs me. Change it there.`;
        throw new DidactylError("setting_fixed", message);
      }
      const { checkModelChange } = await import("../models/references.ts");
      const after = over(withoutOverrides, patch, patch);
      const mismatch = !overrideKey?.mismatch(withoutOverrides) && overrideKey?.mismatch(after);
      if (mismatch) throw new DidactylError("setting_fixed", mismatch);
      checkModelChange(toSettings(withoutOverrides).llm, toSettings(after).llm);
      await queue.run("write", () => write(patch, patch, false));
    },
    async shareModel() {
      const { llm } = toSettings(only(withoutOverrides, isLlm));
      if (!llm?.model) throw new DidactylError("no_model", "No model is stored, so there is nothing to share.");
      const { provider, base_url, api_key, model, max_tokens, temperature } = llm;
      const fields = { provider, base_url, api_key, model, max_tokens, temperature };
      await records
        .json(SHARED, treeSchema)
        .edit((tree) => ({ ...tree, global_llm: { ...(isTree(tree?.global_llm) && tree.global_llm), ...fields } }));
    },
  };
}
