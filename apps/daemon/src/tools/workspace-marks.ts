import type { BigIntStats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DidactylError, type LocalStorage, parseJson } from "@didactyl/util";
import * as z from "zod";
import { type Bounds, isWithin, statOf } from "./workspace-bounds.ts";

const KEY = "foreign";
const MAX_ENTRIES = 20_000;
/** File times come from a clock that can lag by one kernel tick. */
const TICK_MS = 25;

const storedSchema = z.object({
  version: z.literal(1),
  paths: z.array(z.string()),
  ids: z.array(z.string()),
  since: z.number().optional(),
});

/**
 * Which files and folders are foreign. Each is known by its identity, which outlasts a rename, and by its path,
 * which outlasts an editor's save or a restore from backup. Every change is stored before it resolves.
 */
export interface Marks {
  has(path: string, stats?: BigIntStats): boolean;
  add(entries: [path: string, stats?: BigIntStats][]): Promise<void>;
  /** For a path that now holds a new, clean file. */
  clear(path: string): Promise<void>;
  /** Whatever changes from now until a `sweep` has seen the whole workspace is foreign, even after a crash. */
  suspect(): Promise<void>;
  /** Marks what changed while suspect, and forgets what is gone. Tells whether anything foreign may remain. */
  sweep(bounds: Bounds): Promise<boolean>;
}

// Inode numbers are reused, and birth times are not.
const idOf = ({ ino, birthtimeNs }: BigIntStats): string => `${ino}:${birthtimeNs}`;

/** No program can set a file's ctime. File systems that keep only whole seconds round it down by up to two. */
const changedBy = ({ ctimeMs, ctimeNs }: BigIntStats): number => Number(ctimeMs) + (ctimeNs % 10n ** 9n ? 0 : 2000);

export async function loadMarks(storage: LocalStorage): Promise<Marks> {
  const text = await storage.get(KEY);
  const stored = text === undefined ? undefined : storedSchema.safeParse(parseJson(text)).data;
  if (text !== undefined && !stored) {
    throw new DidactylError("bad_storage", "The list of foreign files is damaged, or from a newer Didactyl. Update.");
  }
  let paths = new Set(stored?.paths);
  let ids = new Set(stored?.ids);
  let since = stored?.since;

  const save = (): Promise<void> =>
    storage.write({ [KEY]: JSON.stringify({ version: 1, paths: [...paths], ids: [...ids], since }) });
  const has: Marks["has"] = (path, stats) =>
    paths.has(path) || (!!stats && (ids.has(idOf(stats)) || (since !== undefined && changedBy(stats) >= since)));
  const add: Marks["add"] = (entries) => {
    for (const [path, stats] of entries) {
      paths.add(path);
      if (stats) ids.add(idOf(stats));
    }
    return save();
  };

  return {
    has,
    add,
    async clear(path) {
      if (paths.delete(path)) await save();
    },
    async suspect() {
      since ??= Date.now() + 1;
      await Promise.all([save(), sleep(TICK_MS)]);
    },
    async sweep(bounds) {
      if (!paths.size && !ids.size && since === undefined) return false;
      const entries = await everythingIn(bounds);
      if (!entries) return true;
      const foreign = entries.filter(([path, stats]) => has(path, stats));
      paths = new Set([...paths].filter((path) => !isWithin(path, bounds.root)));
      ids = new Set();
      since = undefined;
      await add(foreign);
      return foreign.length > 0;
    },
  };
}

/** Follows no link. Undefined if there is too much, or if a part cannot be read. */
async function everythingIn({ root, isClosed }: Bounds): Promise<[string, BigIntStats][] | undefined> {
  const entries: [string, BigIntStats][] = [];
  const folders = [root];
  for (const folder of folders) {
    const names = await readdir(folder).catch(() => undefined);
    if (!names || entries.length + names.length > MAX_ENTRIES) return undefined;
    const paths = names.map((name) => join(folder, name)).filter((path) => !isClosed(path));
    for (const [path, stats] of await Promise.all(paths.map(async (path) => [path, await statOf(path)] as const))) {
      if (!stats) return undefined;
      entries.push([path, stats]);
      if (stats.isDirectory()) folders.push(path);
    }
  }
  return entries;
}
