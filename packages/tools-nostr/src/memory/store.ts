import { type Host, identifierOf, RECORD, removalsOf } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { messageOf } from "@didactyl/util";
import { ARCHIVE_PREFIX, type Block, type Entry, HEAD, parseBlocks } from "./format.ts";

export interface Contents {
  /** The blocks of each record that could be read, the newest record first. */
  records: Map<string, Block[]>;
  /** Why each of the other records could not be read. */
  problems: string[];
}

/** The records that make up the memory. Each version is decrypted and parsed once. */
export interface MemoryStore {
  /** The head and the archive records in the local copy, newest first. */
  local(): NostrEvent[];
  /** Changes whenever the memory does. */
  version(): string;
  /** Without the entries that were forgotten. */
  blocksOf(event: NostrEvent): Promise<Block[]>;
  /** Keeps a forgotten entry from coming back with a copy that another runtime has archived. */
  noteForgotten(entry: Entry): Promise<void>;
  /**
   * Reads every record, from the relays where the local copy may be behind. Rejects if the only record is unreadable.
   */
  load(): Promise<Contents>;
}

export function createMemoryStore(host: Host): MemoryStore {
  const parsed = new Map<string, { id: string; blocks: Promise<Block[]> }>();
  const forgotten = removalsOf(host.records, "memory");
  const forgottenVersion = (): string => host.store.peek({ kind: RECORD, d: forgotten.d })?.id ?? "";

  async function parse(event: NostrEvent): Promise<Block[]> {
    const blocks = parseBlocks(await host.records.decrypt(event));
    const wasForgotten = await forgotten.peek();
    return blocks.filter(({ entry }) => !(entry?.date && wasForgotten(entry.id)));
  }

  function local(): NostrEvent[] {
    const head = host.store.peek({ kind: RECORD, d: HEAD });
    const archives = host.store.list(RECORD).filter((event) => identifierOf(event).startsWith(ARCHIVE_PREFIX));
    archives.sort((a, b) => (identifierOf(a) < identifierOf(b) ? 1 : -1));
    return head ? [head, ...archives] : archives;
  }

  function blocksOf(event: NostrEvent): Promise<Block[]> {
    const name = identifierOf(event);
    const known = parsed.get(name);
    const id = event.id + forgottenVersion();
    if (known?.id === id) return known.blocks;
    const blocks = parse(event);
    parsed.set(name, { id, blocks });
    // A failure is not cached, because the signer may be reachable next time.
    blocks.catch(() => parsed.delete(name));
    return blocks;
  }

  async function load(): Promise<Contents> {
    const records = new Map<string, Block[]>();
    const problems: string[] = [];
    await host.store.read({ kind: RECORD, d: HEAD });
    // The loop adds to this set each record that a pointer names, so those missing from the local copy are fetched too.
    const names = new Set(local().map(identifierOf));
    for (const d of names) {
      try {
        const event = host.store.peek({ kind: RECORD, d }) ?? (await host.store.read({ kind: RECORD, d }));
        if (!event) problems.push(`No relay has the record "${d}", which held older entries.`);
        else records.set(d, await blocksOf(event));
        for (const { older } of records.get(d) ?? []) if (older) names.add(older);
      } catch (error) {
        if (names.size === 1) throw error;
        problems.push(messageOf(error));
      }
    }
    return { records, problems };
  }

  return {
    local,
    blocksOf,
    load,
    version: () => String([...local().map(({ id }) => id), forgottenVersion()]),
    // The id of text without a date is its hash, and someone may write that text again.
    noteForgotten: ({ id, date }) => forgotten.add(date ? [id] : []),
  };
}

/** `entriesIn`, which gives the same array for as long as no record changes. That tells a search that its index is current. */
export function createEntryList(isWanted: (entry: Entry) => boolean = () => true): (records: Block[][]) => Entry[] {
  let listed: { records: Block[][]; entries: Entry[] } = { records: [], entries: [] };
  return (records) => {
    const isSame = records.length === listed.records.length && records.every((each, at) => each === listed.records[at]);
    if (!isSame) listed = { records, entries: entriesIn(records).filter(isWanted) };
    return listed.entries;
  };
}

/** The entries, newest first. One that is both in an archive and still in the head counts once. */
export function entriesIn(records: Iterable<Block[]>): Entry[] {
  const entries = new Map<string, Entry>();
  for (const blocks of records) {
    for (const { entry } of [...blocks].reverse()) if (entry && !entries.has(entry.id)) entries.set(entry.id, entry);
  }
  return [...entries.values()];
}
