import type { Changes, LocalStorage } from "@didactyl/util";

const PAGE = 500;

/** Deletes the old rows under `prefix`, a page at a time. `alsoWrite` gives changes to write with each deletion. */
export async function pruneRows(
  storage: LocalStorage,
  prefix: string,
  signal: AbortSignal,
  isOld: (row: string) => boolean,
  alsoWrite?: (deleted: string[]) => Changes,
): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined && !signal.aborted; ) {
    const page = await storage.list(prefix, { after, limit: PAGE });
    const old = page.filter(([, row]) => isOld(row));
    const removal = Object.fromEntries(old.map(([key]) => [key, undefined]));
    if (old.length > 0) await storage.write({ ...removal, ...alsoWrite?.(old.map(([, row]) => row)) });
    after = page.at(PAGE - 1)?.[0];
  }
}
