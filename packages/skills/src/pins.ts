// Pinning keeps an adopted skill at the version that the admin approved.
//
// A skill is an addressable event (NIP-01), so its author can replace it at any time, and would then be writing the
// agent's instructions. So a signed copy, the pin, is saved in a private record (NIP-78), and only the pin is run. An
// address that is in the adoption list with no pin is pinned at the version that is found first.
//
// We go on watching the author's event. An admin's edit moves the pin. Anyone else's is reported to the admin once, and
// takes effect only if the skill is adopted again.

import {
  describeFailures,
  type Host,
  identifierOf,
  type JsonRecord,
  MAX_CLOCK_SKEW,
  newestFirst,
  withoutLineage,
} from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { byteLength, DidactylError, keyedQueue, messageOf, onAbort, seconds, timerSlot, union } from "@didactyl/util";
import * as z from "zod";
import { isEncrypted } from "./codec.ts";
import { addressOf, MAX_SKILL_BYTES, nameFor, type SkillId } from "./skill.ts";

export const PIN_PREFIX = "didactyl/pin/";
const RECHECK_MS = 6 * 3_600_000;
const RETRY_MS = 60_000;

const pinSchema = z.looseObject({
  version: z.literal(1),
  event: eventSchema,
  /** The admin has been told that the author has edited it since. */
  noticed: z.boolean().optional(),
  /** Its description may go in a prompt. Older pins lack this, as their approval did not show the description. */
  described: z.boolean().optional(),
});

/** The signed copies of other people's skills. The copy is what is in force, whatever its author does later. */
export interface Pins {
  get(id: SkillId): Promise<NostrEvent | undefined>;
  /** Whether the pinned skill may be offered by its description. */
  isDescribed(id: SkillId): Promise<boolean>;
  set(event: NostrEvent): Promise<void>;
  drop(id: SkillId): Promise<void>;
  /** The author's current version. Rejects if there is none to be found. */
  lookUp(id: SkillId): Promise<NostrEvent>;
  /** Watches these for edits. Resolves once those with no copy yet have been looked up. */
  follow(ids: SkillId[]): Promise<void>;
}

const idOf = (event: NostrEvent): SkillId => ({ kind: event.kind, author: event.pubkey, d: identifierOf(event) });
const bodyOf = ({ content, tags }: NostrEvent): string => JSON.stringify([content, withoutLineage(tags)]);
export const pinName = (id: SkillId): string => PIN_PREFIX + nameFor(addressOf(id));

/** `pinning` is handed each write of a pin, to see to the skill's files before and after it. */
export function createPins(
  host: Host,
  onEdit: (id: SkillId) => Promise<void>,
  pinning: (event: NostrEvent, write: () => Promise<unknown>) => Promise<void>,
): Pins {
  const { records, transport, directory, clock, stopping, warn } = host;
  const record = (id: SkillId): JsonRecord<z.output<typeof pinSchema>> => records.json(pinName(id), pinSchema);
  // Anyone can republish our own ciphertext as their skill, and reading it would then give away one of our records.
  const isUsable = (event: NostrEvent): boolean =>
    !isEncrypted(event) &&
    event.created_at <= seconds(clock) + MAX_CLOCK_SKEW &&
    byteLength(JSON.stringify(event)) <= MAX_SKILL_BYTES + 1000;
  const queue = keyedQueue();
  let followed = new Map<string, SkillId>();
  let endWatch = (): void => {};
  let checkedAllAt = clock.now();
  const recheckTimer = timerSlot(clock);
  onAbort(stopping, recheckTimer.clear);

  async function lookUp({ kind, author, d }: SkillId): Promise<NostrEvent> {
    const theirs = await directory.listsOf(author).catch(() => undefined);
    const relays = union(directory.searched(), theirs?.write.slice(0, 3));
    const report = await transport.query([{ kinds: [kind], authors: [author], "#d": [d] }], { relays });
    const [event] = report.events.filter((each) => identifierOf(each) === d);
    if (event?.content && isUsable(event)) return event;
    if (event && isEncrypted(event)) throw new DidactylError("no_skill", "That skill is private to its author.");
    const own = { failed: report.failed.filter(({ relay }) => directory.searched().includes(relay)) };
    const unseen =
      report.answered.length > 0 ? "No relay that I use has it" : `No relay answered (${describeFailures(own)})`;
    const unusable = `It is over ${MAX_SKILL_BYTES} bytes, or dated in the future`;
    throw new DidactylError("no_skill", `${event?.content ? unusable : unseen}.`);
  }

  /** Handles a version from the author: pins it if it is the first or an admin's, and otherwise reports the edit. */
  async function consider(event: NostrEvent): Promise<void> {
    const id = idOf(event);
    if (!followed.has(addressOf(id)) || !isUsable(event)) return;
    const pin = await record(id).read();
    if (pin && newestFirst(event, pin.event) >= 0) return;
    if (!pin || host.isAdmin(id.author)) {
      await pinning(event, () =>
        record(id).edit((now) =>
          now && !host.isAdmin(id.author) ? undefined : { ...now, version: 1, event, described: true },
        ),
      );
    } else if (!pin.noticed && bodyOf(event) !== bodyOf(pin.event)) {
      const { changed } = await record(id).edit(
        (now) => (now && !now.noticed ? { ...now, noticed: true } : undefined),
        { background: true },
      );
      if (changed) await onEdit(id);
    }
  }

  const reported = new Set<string>();
  /** Looks a skill up and handles its current version. False if it still has no pin, and should be tried again soon. */
  async function check(id: SkillId): Promise<boolean> {
    try {
      const event = await lookUp(id);
      await queue.run(addressOf(id), () => consider(event));
      return true;
    } catch (error) {
      if (stopping.aborted || records.names(pinName(id)).length > 0) return true;
      if (!reported.has(addressOf(id)))
        warn("skill", `The adopted skill ${addressOf(id)} is not in force yet. ${messageOf(error)}`);
      reported.add(addressOf(id));
      return false;
    }
  }

  /** The authors' own relays are not watched, so they are asked now and then. */
  async function recheck(ids: SkillId[]): Promise<void> {
    const missing: SkillId[] = [];
    for (let at = 0; at < ids.length && !stopping.aborted; at += 5) {
      await Promise.all(ids.slice(at, at + 5).map(async (id) => (await check(id)) || missing.push(id)));
    }
    recheckTimer.clear();
    if (stopping.aborted || followed.size === 0) return;
    function again(): SkillId[] {
      if (missing.length > 0 && clock.now() - checkedAllAt < RECHECK_MS)
        return missing.filter((id) => followed.has(addressOf(id)));
      checkedAllAt = clock.now();
      return [...followed.values()];
    }
    recheckTimer.set(missing.length > 0 ? RETRY_MS : RECHECK_MS, () => void recheck(again()));
  }

  return {
    lookUp,
    get: async (id) => (await record(id).peek())?.event,
    isDescribed: async (id) => (await record(id).peek())?.described === true,
    set: (event) =>
      pinning(event, () =>
        record(idOf(event)).edit(() => ({ version: 1, event, described: true }), { anyRelay: true }),
      ),
    drop: async (id) => void (await records.edit(pinName(id), () => "", { anyRelay: true })),
    async follow(ids) {
      if (ids.map(addressOf).join() === [...followed.keys()].join()) return;
      const now = new Map(ids.map((id) => [addressOf(id), id]));
      followed = now;
      await recheck(ids.filter((id) => records.names(pinName(id)).length === 0));
      if (followed !== now) return;
      endWatch();
      if (ids.length === 0 || stopping.aborted) return;
      const all = <Value>(pick: (id: SkillId) => Value): Value[] => union(ids.map(pick));
      endWatch = transport.subscribe({
        filter: () => ({
          kinds: all(({ kind }) => kind),
          authors: all(({ author }) => author),
          "#d": all(({ d }) => d),
        }),
        onEvent: (event) =>
          queue.run(addressOf(idOf(event)), () => consider(event)).catch((error) => warn("skill", messageOf(error))),
      });
    },
  };
}
