// Handles: short words that stand for an event ("e4k2m9xqa") or a person ("p7hw3c5zd") in what a model reads and writes.
//
// A handle is a keyed hash, so nobody can make an event that gets another's handle, and a mistyped one, or one from
// another home, is unknown and not some other event. It is stored before it is shown, and never given to a second
// target. It mixes letters and digits, which is how the clean view's check for repeated text knows an id.
import { bareIdentifier } from "@didactyl/signer-interface";
import { type Changes, isFields, parseJson, textsIn, union } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { neventEncode, noteEncode, npubEncode } from "nostr-tools/nip19";
import QuickLRU from "quick-lru";
import * as z from "zod";
import { oneForEachHost, type ReadingHost } from "./host.ts";

const ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";
const HANDLE = "[ep][2-9][2-9a-z]{7}";
const WHOLE = new RegExp(`^${HANDLE}$`);
const AS_WORD = new RegExp(`\\b${HANDLE}\\b`, "g");
const IN_TEXT = new RegExp(`(?<![\\w/.=#-])@?(?:nostr:)?(${HANDLE})\\b`, "g");
/** Arguments that are published or kept, where a handle becomes a NIP-27 mention, which holds anywhere and for good. */
const PROSE = ["content", "message", "comment", "text"];
/** Arguments that never name an event or a person. */
const LITERAL = ["plaintext", "search", "title", "d", "name", "path", "file", "old", "new"];
const MAX_IN_CALL = 1000;
const MAX_KEPT = 10_000;
const WRITES_BETWEEN_PRUNES = 2000;
/** A handle that is shown again is dated anew, but not more often than this. */
const REFRESH_MS = 3_600_000;

const rowSchema = z.object({
  v: z.literal(1),
  at: z.number(),
  id: z.string().optional(),
  pubkey: z.string().optional(),
  content: z.string().optional(),
  relay: z.string().optional(),
});
type Row = z.output<typeof rowSchema>;

/** A person, by `pubkey` alone, or an event: its `id` and, if it was read, its author, its start and where it was. */
export interface Sighting {
  id?: string;
  pubkey?: string;
  content?: string;
  relay?: string;
}

/** The handles of one home. */
export interface Handles {
  /** A handle for each, in order. They are stored by the time this resolves. */
  give(sightings: Sighting[]): Promise<string[]>;
  /** A tool's arguments with NIP-19 identifiers in place of the handles that are known. All else is left as it is. */
  expand(input: unknown): Promise<unknown>;
  /** What is known of an event whose handle was lately given or expanded. */
  sighting(id: string): Sighting | undefined;
}

/**
 * Whether a text has the form of a handle.
 *
 * @example
 * isHandle("e4k2m9xqa"); // true
 */
export function isHandle(text: string): boolean {
  return text.length < 40 && WHOLE.test(bareIdentifier(text));
}

function identifierOf({ id, pubkey = "" }: Sighting): string {
  if (!id) return npubEncode(pubkey);
  return pubkey ? neventEncode({ id, author: pubkey }) : noteEncode(id);
}

type HandleHost = Pick<ReadingHost, "storage" | "clock">;

/**
 * The host's handles, which all its packs and triggers share.
 *
 * @example
 * const [handle] = await handlesOf(host).give([{ id: event.id, pubkey: event.pubkey }]);
 */
export const handlesOf: (host: HandleHost) => Handles = oneForEachHost((host: HandleHost): Handles => {
  const storage = host.storage("handles");
  const rows = new QuickLRU<string, Row>({ maxSize: 2000 });
  const byId = new QuickLRU<string, Row>({ maxSize: 2000 });
  let salt: string | undefined;
  let untilPrune = 0;

  function hold(handle: string, row: Row): void {
    rows.set(handle, row);
    if (row.id) byId.set(row.id, row);
  }

  async function read(handle: string): Promise<Row | undefined> {
    const row = rows.get(handle) ?? rowSchema.safeParse(parseJson((await storage.get(`h/${handle}`)) ?? "")).data;
    if (row) hold(handle, row);
    return row;
  }

  function handleFor({ id, pubkey }: Sighting): string {
    const [first = 0, ...rest] = sha256(utf8ToBytes(`${salt} ${id ?? pubkey}`)).subarray(0, 8);
    return [id ? "e" : "p", ALPHABET[first % 8], ...rest.map((byte) => ALPHABET[byte % ALPHABET.length])].join("");
  }

  async function prune(): Promise<void> {
    untilPrune = WRITES_BETWEEN_PRUNES;
    const all = await storage.list("h/");
    if (all.length <= MAX_KEPT) return;
    const dated = all.map(([key, text]) => ({ key, at: rowSchema.safeParse(parseJson(text)).data?.at ?? 0 }));
    const oldest = dated.sort((a, b) => b.at - a.at).slice(MAX_KEPT);
    await storage.write(Object.fromEntries(oldest.map(({ key }) => [key, undefined])));
    rows.clear();
  }

  function expand(value: unknown, name = ""): unknown {
    if (Array.isArray(value)) return value.map((each) => expand(each, name));
    if (isFields(value))
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, expand(each, key)]));
    if (typeof value !== "string" || LITERAL.includes(name)) return value;
    if (PROSE.includes(name)) {
      return value.replace(IN_TEXT, (text, handle: string) => {
        const row = rows.get(handle);
        return row ? `nostr:${identifierOf(row)}` : text;
      });
    }
    const row = isHandle(value) && rows.get(bareIdentifier(value));
    return row ? identifierOf(row) : value;
  }

  return {
    sighting: (id) => byId.get(id),
    async expand(input) {
      const found = union(textsIn(input).flatMap((text) => text.toLowerCase().match(AS_WORD) ?? []));
      const known = await Promise.all(found.slice(0, MAX_IN_CALL).map(read));
      return known.some(Boolean) ? expand(input) : input;
    },
    async give(sightings) {
      if (sightings.length === 0) return [];
      if (untilPrune <= 0) await prune();
      const stored = salt ?? (await storage.get("salt"));
      salt ??= stored ?? bytesToHex(randomBytes(16));
      const handles = sightings.map(handleFor);
      const held = await Promise.all(handles.map(read));
      const at = host.clock.now();
      const fresh = new Map<string, Row>();
      const given = sightings.map((sighting, index) => {
        const handle = handles[index] ?? "";
        const before = fresh.get(handle) ?? held[index];
        if (before && (before.id ?? before.pubkey) !== (sighting.id ?? sighting.pubkey)) return identifierOf(sighting);
        const isNews = sighting.content !== undefined && before?.content === undefined;
        if (!before || isNews || at - before.at > REFRESH_MS) {
          fresh.set(handle, { ...(before && !isNews ? before : sighting), v: 1, at });
        }
        return handle;
      });
      const changes: Changes = Object.fromEntries(
        [...fresh].map(([handle, row]) => [`h/${handle}`, JSON.stringify(row)]),
      );
      if (fresh.size > 0) await storage.write({ ...changes, salt });
      for (const [handle, row] of fresh) hold(handle, row);
      untilPrune -= fresh.size;
      return given;
    },
  };
});
