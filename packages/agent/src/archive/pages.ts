// A page is an encrypted record with a random name. Only the home that began a page adds to it, so pages need no
// merging, and no runtime or relay that is met late can displace one. Any runtime may empty a page: when it is erased,
// or is the oldest of a full archive. An emptied page is never used again.

import {
  type EditOptions,
  identifierOf,
  isSignerAway,
  type Network,
  RECORD,
  type Records,
  type Store,
} from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { type Changes, codeOf, keyedQueue, parseJson, readKey } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type Entry, keyOf, WAITING } from "./entry.ts";
import {
  admitted,
  bytesOf,
  ERASURE,
  type Erasure,
  entriesIn,
  erasureSchema,
  isErased,
  missedErasure,
  PAGE_PREFIX,
  type Page,
  pageSchema,
  rowSchema,
  tagsOfPage,
} from "./format.ts";

/** Of all pages together, as they lie on a relay. */
export const MAX_ARCHIVE_BYTES = 5_000_000;
/** NIP-44 pads a text of up to 28,672 bytes to that size, and the next size is 32,768. */
const PAGE_BYTES = 28_500;
/** How many of the latest pages are read before a write, to skip what another runtime has archived. */
const RECENT_PAGES = 4;
const OWN_PAGE_KEY = "meta/archive-page";
const QUIETLY: EditOptions = { background: true, priority: "background" };

export interface ArchiveParts {
  network: Network;
  store: Store;
  records: Records;
}

export interface Contents {
  /** In no order. One exchange may be there more than once. */
  entries: Entry[];
  /** How many pages could not be read. */
  unreadable: number;
}

export interface Pages {
  /** All that is archived or waiting, and of `others` what was not erased. */
  read(others: Entry[]): Promise<Contents>;
  /** Moves the rows that are waiting into pages. */
  save(): Promise<void>;
  /** Erases all that was said up to now, or up to `latest` if a clock once ran ahead. */
  erase(latest: number): Promise<void>;
  /** Takes erased entries out of pages that a stale relay has brought, and empties the oldest of a full archive. */
  tidy(): Promise<void>;
  bytes(): number;
}

const randomName = (): string => bytesToHex(randomBytes(8));
const removalOf = (rows: [string, string][]): Changes => Object.fromEntries(rows.map(([key]) => [key, undefined]));

const entriesOfRows = (rows: [string, string][]): Entry[] =>
  rows.flatMap(([, text]) => rowSchema.safeParse(parseJson(text)).data?.entry ?? []);

/** The removal of the oldest rows, which do not fit in an archive. */
function overflowOf(rows: [string, string][]): Changes {
  const changes: Changes = {};
  let bytes = 0;
  for (const entry of entriesOfRows(rows).sort((a, b) => b.at - a.at)) {
    bytes += bytesOf(entry);
    if (bytes > MAX_ARCHIVE_BYTES) changes[WAITING + keyOf(entry)] = undefined;
  }
  return changes;
}

export function createPages({ network, store, records }: ArchiveParts): Pages {
  const { storage, clock, signer } = network;
  const queue = keyedQueue();
  const opened = new WeakMap<NostrEvent, Page | undefined>();
  const erasureRecord = records.json(ERASURE, erasureSchema);

  /** The last written first. */
  const events = (): NostrEvent[] =>
    store
      .list(RECORD)
      .filter((event) => event.content && identifierOf(event).startsWith(PAGE_PREFIX))
      .sort((a, b) => b.created_at - a.created_at);

  /** Undefined if it is damaged or of a later version. */
  async function open(event: NostrEvent): Promise<Page | undefined> {
    if (!opened.has(event)) {
      const text = await records.decrypt(event).catch((error) => (isSignerAway(error) ? Promise.reject(error) : ""));
      opened.set(event, pageSchema.safeParse(parseJson(text)).data);
    }
    return opened.get(event);
  }

  /** If that record cannot be read, all that is older than the record counts as erased. */
  function lastErasure(): Promise<Erasure | undefined> {
    return erasureRecord.peek().catch((error) => {
      const event = store.peek({ kind: RECORD, d: ERASURE });
      if (!event || codeOf(error) !== "unreadable_record") throw error;
      return { version: 1, id: event.id, until: event.created_at * 1000 };
    });
  }

  async function contentsOf(list: NostrEvent[], erasure: Erasure | undefined): Promise<Contents> {
    const contents: Contents = { entries: [], unreadable: 0 };
    for (const event of list) {
      const page = await open(event);
      if (page) contents.entries.push(...entriesIn(event, page, erasure));
      else contents.unreadable++;
    }
    return contents;
  }

  async function put(d: string, entries: Entry[], erasure?: Erasure): Promise<void> {
    const content = entries.length > 0 ? await records.encrypt(JSON.stringify({ version: 1, entries })) : "";
    // No relay need be asked first: nobody else adds to this page, or else it is being emptied.
    await store.edit({ kind: RECORD, d }, () => ({ tags: tagsOfPage(erasure), content }), { ...QUIETLY, fresh: true });
  }

  /** This home's latest page, unless it was emptied. */
  async function ownPage(erasure: Erasure | undefined): Promise<{ name: string; entries: Entry[] } | undefined> {
    const name = await readKey(storage, OWN_PAGE_KEY, z.string());
    const event = name && (await store.read({ kind: RECORD, d: name }, { anyRelay: true }).catch(() => undefined));
    const page = event && (await open(event));
    return name && event && page ? { name, entries: entriesIn(event, page, erasure) } : undefined;
  }

  async function append(entries: Entry[], erasure: Erasure | undefined): Promise<void> {
    let page = await ownPage(erasure);
    for (let rest = entries; rest.length > 0; page = undefined) {
      const { name, entries: before } = page ?? { name: PAGE_PREFIX + randomName(), entries: [] };
      let bytes = bytesOf(before);
      const firstOver = rest.findIndex((entry) => {
        bytes += bytesOf(entry) + 1;
        return bytes > PAGE_BYTES;
      });
      const count = firstOver < 0 ? rest.length : Math.max(firstOver, page ? 0 : 1);
      if (count === 0) continue;
      await put(name, [...before, ...rest.slice(0, count)], erasure);
      if (!page) await storage.write({ [OWN_PAGE_KEY]: JSON.stringify(name) });
      rest = rest.slice(count);
    }
  }

  async function tidy(): Promise<void> {
    if (!signer.nip44) return;
    const [erasure, own] = [await lastErasure(), await readKey(storage, OWN_PAGE_KEY, z.string())];
    let bytes = 0;
    for (const event of events()) {
      const name = identifierOf(event);
      const page = erasure && missedErasure(event, erasure) ? await open(event) : undefined;
      const left = page && entriesIn(event, page, erasure);
      if (left && left.length < page.entries.length) await put(name, left, erasure);
      else {
        bytes += event.content.length;
        if (bytes > MAX_ARCHIVE_BYTES && name !== own) await put(name, []);
      }
    }
  }

  async function save(): Promise<void> {
    const rows = await storage.list(WAITING);
    // Without NIP-44 nothing can be kept on relays, and the rows are the whole archive.
    if (!signer.nip44) return storage.write(overflowOf(rows));
    const erasure = await lastErasure();
    const waiting = entriesOfRows(rows).filter((entry) => !isErased(entry, erasure, clock.now()));
    const recent = await contentsOf(events().slice(0, RECENT_PAGES), erasure);
    await append(admitted(waiting, recent.entries), erasure);
    await storage.write(removalOf(rows));
    await tidy();
  }

  async function erase(latest: number): Promise<void> {
    const rows = await storage.list(WAITING);
    if (signer.nip44) {
      const { entries } = await contentsOf(events(), undefined);
      const until = [...entries, ...entriesOfRows(rows)].reduce((max, { at }) => Math.max(max, at + 1), latest);
      const erasure: Erasure = { version: 1, id: randomName(), until };
      const content = await records.encrypt(JSON.stringify(erasure));
      await store.edit({ kind: RECORD, d: ERASURE }, () => ({ tags: [], content }), { fresh: true });
    }
    await storage.write(removalOf(rows));
    for (const event of events()) await put(identifierOf(event), []);
  }

  return {
    read: (others) =>
      queue.run("", async () => {
        const erasure = await lastErasure();
        const { entries, unreadable } = await contentsOf(events(), erasure);
        const unpaged = [...entriesOfRows(await storage.list(WAITING)), ...others];
        return {
          entries: [...entries, ...unpaged.filter((each) => !isErased(each, erasure, clock.now()))],
          unreadable,
        };
      }),
    save: () => queue.run("", save),
    tidy: () => queue.run("", tidy),
    erase: (latest) => queue.run("", () => erase(latest)),
    bytes: () => events().reduce((sum, { content }) => sum + content.length, 0),
  };
}
