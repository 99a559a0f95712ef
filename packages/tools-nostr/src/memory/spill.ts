import { type Host, RECORD } from "@didactyl/nostr";
import { byteLength } from "@didactyl/util";
import { type Block, HEAD, joinBlocks, olderBlock, parseBlocks, SPILL_PREFIX } from "./format.ts";
import { randomId } from "./marks.ts";
import type { Shelf } from "./shelf.ts";

/** Under 32 KiB with room to spare, as another runtime may add to the head without spilling. */
export const MAX_HEAD_BYTES = 28_000;
const KEPT_BYTES = 4000;

/**
 * Moves the head's older blocks into new records. They are copied first, and leave the head only once a relay
 * serves the copy. A copy that nothing points at is from a spill that was cut short, and is used as it is.
 */
export async function spill(host: Host, shelf: Shelf): Promise<void> {
  const { records } = await shelf.load();
  const pointedAt = new Set([...records.values()].flatMap((blocks) => blocks.flatMap(({ older }) => older ?? [])));
  const copies = new Map([...records].filter(([name]) => name !== HEAD && !pointedAt.has(name)));
  const uncopied = without(records.get(HEAD) ?? [], [...copies.values()].flat());

  const numbers = [...records.keys(), ...pointedAt].map((name) => Number.parseInt(name.slice(SPILL_PREFIX.length), 10));
  let number = Math.max(0, ...numbers.filter(Number.isSafeInteger));
  while (byteLength(joinBlocks(uncopied)) > MAX_HEAD_BYTES / 2) {
    const blocks = takeOldest(uncopied);
    const name = `${SPILL_PREFIX}${String(++number).padStart(6, "0")}-${randomId()}`;
    await host.records.edit(name, () => joinBlocks(blocks), { fresh: true });
    copies.set(name, blocks);
  }

  const ids = [...copies.keys()].flatMap((d) => host.store.peek({ kind: RECORD, d })?.id ?? []);
  if (ids.length === 0) return;
  const served = new Set((await host.transport.query([{ ids }])).events.map(({ id }) => id));
  if (!ids.every((id) => served.has(id))) return;
  await host.records.edit(HEAD, (text = "") => {
    const kept = without(parseBlocks(text), [...copies.values()].flat());
    const pointers = [...copies.keys()].filter((name) => !kept.some(({ older }) => older === name));
    return pointers.map(olderBlock).join("") + joinBlocks(kept);
  });
}

/** Takes one record's worth off the front, and one block at least. */
function takeOldest(blocks: Block[]): Block[] {
  let room = Math.min(MAX_HEAD_BYTES, byteLength(joinBlocks(blocks)) - KEPT_BYTES);
  const end = blocks.findIndex(({ raw }) => {
    room -= byteLength(raw);
    return room < 0;
  });
  return blocks.splice(0, Math.max(1, end));
}

/** Removes each of `gone` once, so a line that a person wrote twice is not lost with its twin. */
function without(blocks: Block[], gone: Block[]): Block[] {
  const counts = new Map<string, number>();
  for (const { raw } of gone) counts.set(raw, (counts.get(raw) ?? 0) + 1);
  return blocks.filter(({ raw }) => {
    const count = counts.get(raw) ?? 0;
    counts.set(raw, count - 1);
    return count <= 0;
  });
}
