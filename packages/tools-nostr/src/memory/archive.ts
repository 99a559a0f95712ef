import { type Host, RECORD } from "@didactyl/nostr";
import { byteLength } from "@didactyl/util";
import { countFitting } from "../shared/fit.ts";
import { randomId } from "../shared/stored-items.ts";
import { ARCHIVE_PREFIX, type Block, HEAD, joinBlocks, olderBlock, parseBlocks } from "./format.ts";
import type { MemoryStore } from "./store.ts";

/** The size at which the head is archived. It is well under 32 KiB, as another runtime may append without archiving. */
export const MAX_HEAD_BYTES = 28_000;
/** About this much of the newest text stays in the head. */
const KEPT_BYTES = 4000;

/**
 * Moves the head's older blocks into new archive records. They are copied first, and removed from the head only once a
 * relay serves the copy. An archive that nothing points at was left by an interrupted attempt, and is reused.
 */
export async function archive(host: Host, memory: MemoryStore): Promise<void> {
  const { records } = await memory.load();
  const pointedAt = new Set([...records.values()].flatMap((blocks) => blocks.flatMap(({ older }) => older ?? [])));
  const copies = new Map([...records].filter(([name]) => name !== HEAD && !pointedAt.has(name)));
  const uncopied = without(records.get(HEAD) ?? [], [...copies.values()].flat());

  const numberOf = (name: string): number => Number.parseInt(name.slice(ARCHIVE_PREFIX.length), 10);
  const numbers = [...records.keys(), ...pointedAt].map(numberOf);
  let number = Math.max(0, ...numbers.filter(Number.isSafeInteger));
  while (byteLength(joinBlocks(uncopied)) > MAX_HEAD_BYTES / 2) {
    const blocks = takeOldest(uncopied);
    const name = `${ARCHIVE_PREFIX}${String(++number).padStart(6, "0")}-${randomId()}`;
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
  const room = Math.min(MAX_HEAD_BYTES, byteLength(joinBlocks(blocks)) - KEPT_BYTES);
  const count = countFitting(blocks, room, ({ raw }) => byteLength(raw));
  return blocks.splice(0, Math.max(1, count));
}

/** Removes one block for each in `gone`. If a line was written twice and archived once, one copy stays. */
function without(blocks: Block[], gone: Block[]): Block[] {
  const counts = new Map<string, number>();
  for (const { raw } of gone) counts.set(raw, (counts.get(raw) ?? 0) + 1);
  return blocks.filter(({ raw }) => {
    const count = counts.get(raw) ?? 0;
    counts.set(raw, count - 1);
    return count <= 0;
  });
}
