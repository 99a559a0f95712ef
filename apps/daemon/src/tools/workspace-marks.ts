// Remembers which files in the workspace are foreign, that is, may hold text by someone other than the admin. Without
// this, a run could save a web page to a file and a later run would read it back as trusted.
//
// The file tools mark what they write. A shell command can change any file, so before one that may have seen foreign
// text the time is stored, and afterwards a sweep marks everything that changed since.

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
 * A mark is kept by inode, which survives a rename, and by path, which survives an editor's save or a restore from
 * backup. Each method stores its change before it resolves.
 */
export interface Marks {
  has(path: string, stats?: BigIntStats): boolean;
  add(entries: [path: string, stats?: BigIntStats][]): Promise<void>;
  /** For a path that now holds a new, clean file. */
  clear(path: string): Promise<void>;
  /** Counts whatever changes from now on as foreign, until a `sweep` has finished. This holds after a crash too. */
  beginMarking(bounds: Bounds): Promise<void>;
  /** The marked paths at or under `path`, as of the last `sweep`. */
  under(path: string): string[];
  /** Whether the last `sweep` saw everything, so that `under` is the whole truth. */
  isComplete(): boolean;
  /** Clears these paths' marks, on the admin's word. */
  trust(paths: string[]): Promise<void>;
  trustAll(): Promise<void>;
  /** Marks what changed since `beginMarking`, and forgets deleted files. True if a foreign file may remain. */
  sweep(bounds: Bounds): Promise<boolean>;
}

// Inode numbers are reused, and birth times are not.
const idOf = ({ ino, birthtimeNs }: BigIntStats): string => `${ino}:${birthtimeNs}`;

/**
 * The latest time at which the file may have changed. It uses ctime, which no program can set. File systems that keep
 * only whole seconds round that down by up to two.
 */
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
  let isComplete = true;
  /**
   * The folders that were clean at `beginMarking`, by path and id. A folder's time changes with its entries, but its
   * only text is its name. So one that is still in its place stays clean.
   */
  let cleanFolders = new Map<string, string>();

  const save = (): Promise<void> =>
    storage.write({ [KEY]: JSON.stringify({ version: 1, paths: [...paths], ids: [...ids], since }) });
  const hasChanged = (path: string, stats: BigIntStats): boolean =>
    since !== undefined &&
    changedBy(stats) >= since &&
    !(stats.isDirectory() && cleanFolders.get(path) === idOf(stats));
  const has: Marks["has"] = (path, stats) =>
    paths.has(path) || (!!stats && (ids.has(idOf(stats)) || hasChanged(path, stats)));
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
    under: (path) => [...paths].filter((each) => isWithin(each, path)).sort(),
    isComplete: () => isComplete,
    async trust(trusted) {
      for (const path of trusted) {
        const stats = await statOf(path);
        paths.delete(path);
        if (stats) ids.delete(idOf(stats));
      }
      await save();
    },
    trustAll() {
      [paths, ids, since] = [new Set(), new Set(), undefined];
      return save();
    },
    async beginMarking(bounds) {
      const folders = ((await everythingIn(bounds)) ?? []).filter(
        ([path, stats]) => stats.isDirectory() && !has(path, stats),
      );
      cleanFolders = new Map(folders.map(([path, stats]) => [path, idOf(stats)]));
      since ??= Date.now() + 1;
      await Promise.all([save(), sleep(TICK_MS)]);
    },
    async sweep(bounds) {
      isComplete = true;
      if (!paths.size && !ids.size && since === undefined) return false;
      const entries = await everythingIn(bounds);
      isComplete = entries !== undefined;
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
