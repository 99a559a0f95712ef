// The channel of NIP-17 rooms. A room is a message's author and all its `p` tags, and each member gets a gift wrap of
// their own. The DM channel opens the wraps, and passes on what names other people.
//
// Anyone can put the agent in a room, so a room counts only once the admin has written in it. From then on, the wraps of
// all its members are opened, those that are already on the relays too.
import { composeMessage, type DirectMessage, type Parcel, tagValue } from "@didactyl/nostr";
import { nameFor } from "@didactyl/skills";
import { type Changes, DAY, HOUR, MINUTE, messageOf, onAbort, seconds, timerSlot, union } from "@didactyl/util";
import { getConversationKey } from "nostr-tools/nip44";
import type { Outcome } from "../../agent.ts";
import type { Delivery, MessageRef, OwnMessage } from "../channel.ts";
import { messageIn, repliedTo } from "../dm-reading.ts";
import { AUTOMATIC } from "../dm-sender.ts";
import { type Addressing, isAutomatic } from "./addressing.ts";
import { createLines, type Line } from "./lines.ts";
import type { Memberships } from "./memberships.ts";
import { ROOM } from "./names.ts";
import type { LaterParts, Listeners, RoomsParts, Rumor } from "./on-demand.ts";

/** An answer costs a write for each member, and public relays allow about six a minute. */
const MAX_MEMBERS = 30;
const KEPT_IN_OUTBOX_SECONDS = DAY;
const FIRST_PRUNE_MS = 60_000;
const PRUNE_EVERY_MS = 6 * HOUR * 1000;
const ANY_SECRET = new Uint8Array(32).fill(1);

export interface RoomChannel extends Pick<LaterParts, "answeredSince"> {
  hear(dms: DirectMessage[], ignored?: Set<string>): Promise<void>;
  hearOwn(rumor: Rumor): Promise<void>;
  hasMember(pubkey: string): boolean;
  added(): number;
  mayBeForUs(message: Rumor): boolean;
  /** What was said in this message's room, oldest first. */
  recent(message: MessageRef): Promise<Line[]>;
  reply(to: MessageRef, outcome: Outcome): Promise<Delivery>;
}

export interface ChannelParts extends RoomsParts, LaterParts {
  listeners: Listeners;
  memberships: Memberships;
  addressing: Addressing;
}

const keyOf = (members: string[]): string => nameFor(`room ${members.join()}`);

/** Half of all 64-digit numbers are no key, and nothing can be encrypted to those. */
function isUsableKey(key: string): boolean {
  try {
    return getConversationKey(ANY_SECRET, key).length > 0;
  } catch {
    return false;
  }
}

export function createRoomChannel(parts: ChannelParts): RoomChannel {
  const { network, people, seen, listeners, memberships, addressing } = parts;
  const { pubkey, storage, clock, stopping, warn } = network;
  const lines = createLines(network);
  const everyMember = new Set(memberships.all().flatMap(([, { members = [] }]) => members));
  let added = 0;

  const pruning = timerSlot(clock);
  function prune(): void {
    pruning.set(PRUNE_EVERY_MS, prune);
    lines.prune().catch((error) => warn("journal", messageOf(error)));
  }
  if (!stopping.aborted) pruning.set(FIRST_PRUNE_MS, prune);
  onAbort(stopping, pruning.clear);

  /** Everyone but us, in one order. Undefined if we are only mentioned there, or the room is too large. */
  function membersOf({ from, tags }: Pick<DirectMessage, "from" | "tags">): string[] | undefined {
    const named = tags.flatMap(([name, key = "", , marker]) =>
      name === "p" && marker !== "mention" && /^[\da-f]{64}$/i.test(key) ? key.toLowerCase() : [],
    );
    const all = union([from], named);
    return all.includes(pubkey) && all.length <= MAX_MEMBERS ? all.filter((key) => key !== pubkey).sort() : undefined;
  }

  /** When the admin first wrote in the room, or undefined if they have not. */
  async function enter(members: string[], dms: DirectMessage[]): Promise<number | undefined> {
    const key = keyOf(members);
    const admins = dms.find(({ from }) => people.tierOf(from) === "admin");
    // An earlier admin's rooms are not this one's.
    if (!members.some((each) => people.tierOf(each) === "admin")) return undefined;
    const since = (await memberships.since(key)) ?? (admins && Math.min(admins.createdAt, seconds(clock)));
    if (since === undefined || memberships.get(key)) return since;
    await memberships.enter(key, { since, members });
    for (const each of members) everyMember.add(each);
    added++;
    return since;
  }

  const isMentioned = ({ text, tags }: Pick<DirectMessage, "text" | "tags">): boolean =>
    addressing.isMentionedIn(text) ||
    tags.some(([name, key, , marker]) => name === "p" && key === pubkey && marker === "mention");
  const parentOf = (message: Pick<Rumor, "tags">): string | undefined => repliedTo(message) ?? tagValue(message, "q");

  async function isForUs(room: string, dm: DirectMessage): Promise<boolean> {
    if (people.tierOf(dm.from) === "stranger" || isAutomatic(dm)) return false;
    const parent = parentOf(dm);
    return isMentioned(dm) || (parent !== undefined && (await lines.find(room, parent))?.from === pubkey);
  }

  /** Keeps one room's messages, and gives those that are to be answered. */
  async function take(
    members: string[],
    dms: DirectMessage[],
    since: number,
    ignored?: Set<string>,
  ): Promise<OwnMessage[]> {
    const room = keyOf(members);
    await lines.add(
      room,
      dms.map(({ id, from, createdAt, expiresAt, ...dm }) => ({
        id,
        from,
        createdAt,
        expiresAt,
        text: dm.kind === 15 ? "[a file]" : dm.text,
      })),
    );
    const messages: OwnMessage[] = [];
    const passedOver: Changes = {};
    for (const dm of dms) {
      const { id, carrier, from, createdAt, live } = dm;
      const passed = { createdAt: Math.min(Math.max(createdAt, carrier.createdAt), seconds(clock)) };
      const isTooOld = !live && createdAt < seen.since();
      const changes = seen.passedRow(carrier.id, { ...passed, tooOld: isTooOld ? createdAt : undefined });
      const isAdmin = people.tierOf(from) === "admin";
      const isNew = !isTooOld && !ignored?.has(id) && (isAdmin || live || createdAt >= since) && !(await seen.has(id));
      if (isNew && isAdmin) addressing.noteAdmin(room);
      if (!isNew || !(await isForUs(room, dm))) Object.assign(passedOver, changes);
      else {
        const place = { audience: "others", conversation: room, room: { members, parent: parentOf(dm) } } as const;
        messages.push(addressing.counted(room, { ...messageIn(dm), ...place, changes, isAsk: undefined }));
      }
    }
    if (Object.keys(passedOver).length > 0) await storage.write(passedOver);
    return messages;
  }

  async function hear(dms: DirectMessage[], ignored?: Set<string>): Promise<void> {
    const rooms = new Map<string, DirectMessage[]>();
    for (const dm of dms) {
      const members = membersOf(dm)?.join() ?? "";
      rooms.set(members, [...(rooms.get(members) ?? []), dm]);
    }
    const messages: OwnMessage[] = [];
    for (const [joined, said] of rooms) {
      const members = joined.split(",");
      const since = joined ? await enter(members, said) : undefined;
      if (since !== undefined) messages.push(...(await take(members, said, since, ignored)));
      // These get no row, so they are read again once the admin has written there.
      const unanswered =
        since === undefined && said.find((dm) => dm.live && people.tierOf(dm.from) !== "stranger" && isMentioned(dm));
      const why = joined
        ? "my admin has not written in that room"
        : `I am no member of that room, or it has over ${MAX_MEMBERS}`;
      if (unanswered) warn("room_message", `A message from ${unanswered.from} was left unanswered, as ${why}.`);
    }
    if (messages.length > 0) await listeners[ROOM]?.(messages);
  }

  return {
    answeredSince: parts.answeredSince,
    hasMember: (key) => everyMember.has(key),
    added: () => added,
    mayBeForUs: ({ content: text, tags }) => isMentioned({ text, tags }) || parentOf({ tags }) !== undefined,
    recent: ({ room }) => lines.of(keyOf(room?.members ?? [])),

    hear(dms, ignored) {
      const before = added;
      // Only once these messages have their rows, or the new look through the relays would open them again.
      return hear(dms, ignored).finally(() => added > before && parts.onNewRoom());
    },

    async hearOwn({ id, tags, content: text, created_at: createdAt }) {
      const members = membersOf({ from: pubkey, tags });
      const expiresAt = Number(tagValue({ tags }, "expiration")) || undefined;
      if (members) await lines.add(keyOf(members), [{ id, from: pubkey, text, createdAt, expiresAt }]);
    },

    async reply({ id, from, createdAt, room, expiresAt: asked }, { text }) {
      const members = room?.members ?? [from];
      const expiresAt = asked && Math.max(asked, seconds(clock) + MINUTE);
      const alsoTo = members.filter((key) => key !== from && isUsableKey(key));
      const draft = { to: from, alsoTo, text, replyTo: { id, createdAt }, tags: [[AUTOMATIC]], expiresAt };
      const composed = await composeMessage(network, { ...draft, protocol: "nip17" });
      const now = seconds(clock);
      // Behind the admin's private answers, and a crowd's only with writes to spare.
      const priority = people.tierOf(from) === "audience" ? "background" : "normal";
      const expires = Math.min(now + KEPT_IN_OUTBOX_SECONDS, expiresAt ?? Number.POSITIVE_INFINITY);
      const parcels = composed.parcels.map((parcel): Parcel => ({ ...parcel, priority, expires }));
      // Our own copies come back to us. Marked as seen, they cost no decryption.
      const copies = parcels.flatMap(({ isCopy, events }) => (isCopy ? events : []));
      const line = { id: composed.id, from: pubkey, text, createdAt: now, expiresAt };
      const rows = [
        lines.row(keyOf(members), line),
        ...copies.map((copy) => seen.passedRow(copy.id, { createdAt: now })),
      ];
      return { parcels, changes: Object.assign({}, ...rows) };
    },
  };
}
