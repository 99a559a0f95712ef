import { type Host, identifierOf, RECORD } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { messageOf } from "@didactyl/util";
import { type Block, type Entry, HEAD, parseBlocks, SPILL_PREFIX } from "./format.ts";

export interface Contents {
  /** The blocks of each record that could be read, the newest record first. */
  records: Map<string, Block[]>;
  /** Why the others could not. */
  problems: string[];
}

/** The records that make up the memory. Each version is decrypted and parsed once. */
export interface Shelf {
  /** The head and the spill records in the mirror, newest first. */
  held(): NostrEvent[];
  open(event: NostrEvent): Promise<Block[]>;
  /** Everything, from the relays where the mirror may be behind. Rejects if nothing can be read. */
  load(): Promise<Contents>;
}

export function openShelf(host: Host): Shelf {
  const parsed = new Map<string, { id: string; blocks: Promise<Block[]> }>();

  function held(): NostrEvent[] {
    const head = host.store.peek({ kind: RECORD, d: HEAD });
    const spills = host.store.list(RECORD).filter((event) => identifierOf(event).startsWith(SPILL_PREFIX));
    spills.sort((a, b) => (identifierOf(a) < identifierOf(b) ? 1 : -1));
    return head ? [head, ...spills] : spills;
  }

  function open(event: NostrEvent): Promise<Block[]> {
    const name = identifierOf(event);
    const known = parsed.get(name);
    if (known?.id === event.id) return known.blocks;
    const blocks = host.records.decrypt(event).then(parseBlocks);
    parsed.set(name, { id: event.id, blocks });
    // A signer that was away may be back next time.
    blocks.catch(() => parsed.delete(name));
    return blocks;
  }

  async function load(): Promise<Contents> {
    const records = new Map<string, Block[]>();
    const problems: string[] = [];
    await host.store.read({ kind: RECORD, d: HEAD });
    // Grows as it is walked, by the records that are pointed at and not in the mirror.
    const names = new Set(held().map(identifierOf));
    for (const d of names) {
      try {
        const event = host.store.peek({ kind: RECORD, d }) ?? (await host.store.read({ kind: RECORD, d }));
        if (!event) problems.push(`No relay has the record "${d}", which held older entries.`);
        else records.set(d, await open(event));
        for (const { older } of records.get(d) ?? []) if (older) names.add(older);
      } catch (error) {
        if (names.size === 1) throw error;
        problems.push(messageOf(error));
      }
    }
    return { records, problems };
  }

  return { held, open, load };
}

/** Newest first. An entry that a spill has copied, and the head still holds, counts once. */
export function entriesIn(records: Iterable<Block[]>): Entry[] {
  const entries = new Map<string, Entry>();
  for (const blocks of records) {
    for (const { entry } of [...blocks].reverse()) if (entry && !entries.has(entry.id)) entries.set(entry.id, entry);
  }
  return [...entries.values()];
}
