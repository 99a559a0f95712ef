// Made-up state for an agent to find on its relay.
import { encrypt, getConversationKey } from "nostr-tools/nip44";
import { finalizeEvent, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { ARCHIVE_PREFIX, entryBlock, HEAD, olderBlock } from "../../packages/tools-nostr/src/memory/format.ts";

const ENTRIES_PER_RECORD = 125;

let seed = 1;
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}
const letter = (): string => String.fromCharCode(97 + random() * 26);
const vocabulary = Array.from({ length: 8000 }, (_, rank) =>
  Array.from({ length: rank < 20 ? 3 : 4 + random() * 5 }, letter).join(""),
);
/** By Zipf's law, as in prose: a few words are in most entries. */
export const words = (length: number): string =>
  Array.from({ length }, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(" ");

const aWhileAgo = (): number => Math.floor(Date.now() / 1000) - 1000;

/** Memory records with entries of 18 words. */
export function memoryEvents(secret: Uint8Array, count: number): NostrEvent[] {
  const key = getConversationKey(secret, getPublicKey(secret));
  const records = count / ENTRIES_PER_RECORD;
  const spillName = (number: number): string => `${ARCHIVE_PREFIX}${String(number).padStart(6, "0")}-0`;
  return Array.from({ length: records }, (_, before) => {
    const number = before + 1;
    const entries = Array.from({ length: ENTRIES_PER_RECORD }, (_, at) =>
      entryBlock({ id: `${number}x${at}`, date: "2026-01-01T00:00:00Z", text: words(18) }),
    );
    const content = encrypt((before ? olderBlock(spillName(before)) : "") + entries.join(""), key);
    const tags = [["d", number === records ? HEAD : spillName(number)]];
    return finalizeEvent({ kind: 30078, created_at: aWhileAgo() + number, tags, content }, secret);
  });
}

/** Skills and the list that adopts them. Each has a DM trigger with a prefix of its own. */
export function skillEvents(secret: Uint8Array, count: number): NostrEvent[] {
  const sign = (kind: number, tags: string[][], content: string): NostrEvent =>
    finalizeEvent({ kind, tags, content, created_at: aWhileAgo() }, secret);
  const pubkey = getPublicKey(secret);
  const names = Array.from({ length: count }, (_, at) => `skill-${at}`);
  const tagsOf = (d: string): string[][] => [
    ["d", d],
    ["trigger", "dm"],
    ["filter", JSON.stringify({ prefix: `${d}:` })],
  ];
  const adopted = names.map((d) => ["a", `31123:${pubkey}:${d}`]);
  return [...names.map((d) => sign(31123, tagsOf(d), `This is ${d}. ${words(100)}`)), sign(10123, adopted, "")];
}
