import { codeOf, union } from "@didactyl/util";
import { shortHash } from "./lineage.ts";
import { MAX_REMOVALS } from "./policy.ts";
import type { Records } from "./records.ts";

/**
 * The ids that were removed from something that spans several records. An entry may move between those, so no single
 * record can say that it is gone for good.
 */
export interface Removals {
  /** The name of the record that lists them. */
  d: string;
  /** A test for "was removed", by the local copy. */
  peek(): Promise<(id: string) => boolean>;
  add(ids: string[]): Promise<void>;
}

/** A damaged list must not lock what it is about. It is left alone, and counts as empty. */
function ifUnreadable(error: unknown): undefined {
  if (codeOf(error) !== "unreadable_record") throw error;
}

/**
 * Keeps the latest removals in the record `didactyl/removed/NAME`, as hashes between spaces.
 *
 * @example
 * const forgotten = removalsOf(records, "memory");
 * await forgotten.add([id]);
 */
export function removalsOf(records: Records, name: string): Removals {
  const d = `didactyl/removed/${name}`;
  const hashesIn = (text = ""): string[] => text.match(/\S+/g) ?? [];
  return {
    d,
    async peek() {
      const hashes = new Set(hashesIn(await records.peek(d).catch(ifUnreadable)));
      return (id) => hashes.size > 0 && hashes.has(shortHash(id));
    },
    async add(ids) {
      if (ids.length === 0) return;
      const longer = (text?: string): string =>
        union(hashesIn(text), ids.map(shortHash)).slice(-MAX_REMOVALS).join(" ");
      await records.edit(d, longer, { background: true, priority: "background" }).catch(ifUnreadable);
    },
  };
}
