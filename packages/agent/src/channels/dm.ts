import {
  answeredOnRelays,
  createInbox,
  type DirectMessage,
  type Inbox,
  type InboxOptions,
  MAX_CLOCK_SKEW,
  type Network,
  type OpenedWrap,
  tagValues,
} from "@didactyl/nostr";
import { type Changes, DAY, HOUR, keyedQueue, messageOf, pause, seconds, timerSlot, union } from "@didactyl/util";
import { reactionVerdict } from "../approvals/plain-words.ts";
import type { Passed, Seen } from "../intake/seen.ts";
import { POLICIES } from "../runs/policy.ts";
import type { Uses } from "../services.ts";
import type { AwaitedAnswers } from "./awaited-answers.ts";
import type { Channel, OwnMessage } from "./channel.ts";
import { isInRoom, messageIn, REACTION, repliedTo } from "./dm-reading.ts";
import { type DmSender, protocolSchema } from "./dm-sender.ts";
import { createHeldMessages, type HeldMessages } from "./held-messages.ts";
import type { Quotes } from "./quotes.ts";
import type { RoomsOnDemand } from "./rooms/on-demand.ts";
import { openStrangerReply } from "./stranger-reply.ts";

/** How long a start waits for the stored DMs of a relay that says nothing. */
const BACKLOG_PATIENCE_MS = 1000;
const RETRY_MS = 5000;
const FIRST_PRUNE_MS = 60_000;
const PRUNE_AFTER_JUMP_MS = HOUR * 1000;
const PRUNE_EVERY_MS = 6 * HOUR * 1000;

/** The channel of kind 4 and NIP-17 DMs. Its `start` resolves once the stored ones are recorded. */
export interface DmChannel extends Channel {
  /** Looks through the relays again if there is now someone new to listen to. */
  refresh(): void;
  /** Resolves once the latest such look is over. */
  refreshed(): Promise<void>;
  answeredSince: NonNullable<Channel["answeredSince"]>;
}

interface Parts extends Uses<"people" | "settings"> {
  network: Network;
  seen: Seen;
  quotes: Quotes;
  sender: DmSender;
  awaited: AwaitedAnswers;
  /** Room messages come in the same gift wraps, and are passed on to it. */
  rooms: Pick<RoomsOnDemand, "hear" | "hearOwn" | "hasMember" | "added">;
  hasAudience: boolean;
}

export async function openDmChannel(parts: Parts): Promise<DmChannel> {
  const { network, people, settings, seen, quotes, sender, awaited, rooms } = parts;
  const { pubkey, directory, transport, storage, clock, stopping, warn } = network;
  const replyToStranger = await openStrangerReply({ storage, clock, settings, warn }, sender);
  const pruning = timerSlot(clock);
  const queue = keyedQueue();
  let refreshed = Promise.resolve();
  const seemedToStartAt = seen.startedAt();
  /** `since` is the latest date from which any relay was asked. */
  let listening: { inbox: Inbox; held: HeldMessages; to: string; since: number } | undefined;

  function senders(): { first: string[]; anyone: boolean } {
    const { peers = [], wot, stranger_reply } = settings().security ?? {};
    return {
      first: union(people.admins(), peers, awaited.senders()),
      anyone: parts.hasAudience || wot === "chat" || Boolean(stranger_reply),
    };
  }
  const everyoneHeard = (): string =>
    JSON.stringify([senders(), rooms.added(), settings().security?.wot === "chat" && [...directory.follows()]]);

  const admitsInPrivate = (key: string): boolean =>
    people.tierOf(key) !== "stranger" || awaited.senders().includes(key);
  const admits = (key: string): boolean => admitsInPrivate(key) || rooms.hasMember(key);

  const isOfCrowd = (key: string): boolean =>
    ["audience", "stranger"].includes(people.tierOf(key)) && !awaited.senders().includes(key);

  const isSaidInRoom = (dm: DirectMessage): boolean => dm.kind !== REACTION && isInRoom(dm, pubkey);

  /** A wrap that was passed over is opened again if its sender is now admitted, or its date now of interest. */
  async function isKnown(id: string): Promise<boolean> {
    const passed = await seen.passed(id);
    if (!passed) return seen.has(id);
    if (passed.stranger) return !(passed.isPrivate ? admitsInPrivate : admits)(passed.stranger);
    return (passed.tooOld ?? Number.NEGATIVE_INFINITY) < seen.since();
  }

  /** With a local key, opening a stranger's wrap again costs less than a row for each wrap of a flood. */
  async function onOpened({ id, createdAt, own, ...found }: OpenedWrap & Pick<Passed, "isPrivate">): Promise<void> {
    if (own) await rooms.hearOwn(own);
    if (network.signer.local && !found.answers) return;
    await storage.write(seen.passedRow(id, { ...found, createdAt: Math.min(createdAt, seconds(clock)) }));
  }

  /** In both protocols, since one answer can settle several messages, and goes by the protocol of the last. */
  async function answeredSince(since: number, thorough?: boolean): Promise<string[]> {
    const answersIn = async (id: string): Promise<string[] | undefined> => (await seen.passed(id))?.answers;
    const searches = protocolSchema.options
      .filter((protocol) => protocol === "nip04" || network.signer.nip44)
      .map((protocol) =>
        answeredOnRelays(network, { protocol, since, thorough, onOpened, isKnown: seen.has, answersIn }),
      );
    return (await Promise.all(searches)).flat();
  }

  /** Whether the key wrote anything before this journal began. If no relay can say, it may have. */
  async function hasHistory(): Promise<boolean> {
    const filter = { authors: [pubkey], until: seen.floor() - 1, limit: 1 };
    const { events, answered } = await transport.query([filter], { signal: stopping });
    return events.length > 0 || answered.length === 0;
  }

  /** The ids of stored messages that are none of our business, although they have no row. */
  async function notOurs(dms: DirectMessage[]): Promise<string[]> {
    const stored = dms.filter(({ live }) => !live);
    const early = stored.filter(({ createdAt }) => createdAt < seen.floor() && createdAt >= seen.since());
    // A new agent owes nothing for what was sent to its key before it existed.
    const ids = seen.isNew && early.length > 0 && !(await hasHistory()) ? early.map(({ id }) => id) : [];
    // After a start under a slow clock, a message that seemed to come later may have been answered by another runtime.
    const doubtful = stored.filter(({ createdAt }) => createdAt >= seemedToStartAt && createdAt < seen.startedAt() - 1);
    if (doubtful[0]) ids.push(...(await answeredSince(doubtful[0].createdAt - MAX_CLOCK_SKEW)));
    return ids;
  }

  /** The command that a reaction stands for, if it is the admin's yes or no to a question. */
  async function commandIn(reaction: DirectMessage): Promise<string | undefined> {
    const verdict = reactionVerdict(reaction.text);
    // NIP-25 puts the target last.
    const target = tagValues(reaction, "e").at(-1);
    if (!verdict || !target || people.tierOf(reaction.from) !== "admin" || isInRoom(reaction, pubkey)) return undefined;
    const { code } = await quotes.find(target, reaction.from);
    return code && `/${verdict} ${code}`;
  }

  /** Leaves out what is not for us to answer, and the answers to our own questions to other agents. */
  async function toMessages(dms: DirectMessage[], ignored: Set<string>): Promise<OwnMessage[]> {
    const messages: OwnMessage[] = [];
    const passedOver: Changes = {};
    for (const dm of dms) {
      const { id, carrier, from, createdAt } = dm;
      const passed = { createdAt: Math.max(createdAt, carrier.createdAt) };
      // A kind 4 is its own carrier, and gets its row as a message.
      const changes = carrier.id === id ? {} : seen.passedRow(carrier.id, passed);
      const handled = { ...changes, ...seen.row(id, createdAt) };
      if (await seen.has(id)) Object.assign(passedOver, changes);
      else if (!dm.live && createdAt < seen.since())
        Object.assign(passedOver, seen.passedRow(carrier.id, { ...passed, tooOld: createdAt }));
      else if (ignored.has(id)) Object.assign(passedOver, handled);
      else if (dm.kind === REACTION) {
        const text = await commandIn(dm);
        if (text) messages.push({ ...messageIn(dm), text, changes });
        else Object.assign(passedOver, changes, seen.passedRow(id, passed));
      } else if (people.tierOf(from) === "admin" || !(await awaited.take(dm, handled))) {
        const parent = repliedTo(dm);
        messages.push({ ...messageIn(dm), changes, quote: parent ? await quotes.find(parent, from) : undefined });
      }
    }
    if (Object.keys(passedOver).length > 0) await storage.write(passedOver);
    return messages;
  }

  /** Does `work` in the background, and again while it fails. */
  function keepTrying(work: () => Promise<void>): void {
    work().catch(async () => {
      await pause(clock, RETRY_MS, stopping);
      if (listening) keepTrying(work);
    });
  }

  const onStranger: NonNullable<InboxOptions["onStranger"]> = ({ live, createdAt, ...stranger }) => {
    const isFresh = createdAt === undefined ? live : createdAt >= Math.max(seconds(clock) - DAY, seen.floor());
    if (isFresh && !directory.follows().has(stranger.from)) replyToStranger(stranger);
  };

  /**
   * The way in for the audience, and for strangers who share a room with us. It holds up no other DM, and with a
   * local key writes no row for what it leaves out.
   */
  async function passCrowd(dms: DirectMessage[], receive: (messages: OwnMessage[]) => Promise<void>): Promise<void> {
    const messages: OwnMessage[] = [];
    for (const dm of dms.filter((each) => each.kind !== REACTION && !isInRoom(each, pubkey))) {
      const { id, carrier, from, protocol, createdAt } = dm;
      if (people.tierOf(from) === "stranger") {
        onStranger({ from, protocol, live: dm.live ?? false, createdAt: protocol === "nip04" ? createdAt : undefined });
        if (protocol === "nip17") await onOpened({ ...carrier, stranger: from, isPrivate: true }).catch(() => {});
        continue;
      }
      const parent = repliedTo(dm);
      messages.push({
        ...messageIn(dm),
        changes:
          carrier.id === id ? {} : seen.passedRow(carrier.id, { createdAt: Math.max(createdAt, carrier.createdAt) }),
        quote: parent ? await quotes.find(parent, from) : undefined,
        onRefused: () => void (directory.follows().has(from) || replyToStranger({ from, protocol })),
      });
    }
    if (messages.length > 0) keepTrying(() => receive(messages));
  }

  function prune(): void {
    pruning.set(PRUNE_EVERY_MS, prune);
    // A relay that stays away must not make the journal grow for ever.
    const isOverdue =
      seen.floor() < seconds(clock) - 30 * DAY &&
      transport.status().some(({ state, withholdsDms }) => state === "connected" && withholdsDms === undefined);
    if (!listening?.held.isEmpty() || !(listening.inbox.isCaughtUp() || isOverdue)) return;
    Promise.all([seen.prune(stopping), quotes.prune(stopping)]).catch((error) => warn("journal", messageOf(error)));
  }

  function listenAgain(): void {
    if (!listening) return;
    listening.to = everyoneHeard();
    refreshed = listening.inbox.listen(BACKLOG_PATIENCE_MS).catch(() => {});
  }

  network.onClockJump(() => {
    if (!listening) return;
    // The clock may be wrong now, and what is pruned cannot be brought back.
    pruning.set(PRUNE_AFTER_JUMP_MS, prune);
    if (seen.since() >= listening.since) return;
    listening.since = seen.since();
    listenAgain();
  });

  return {
    name: "dm",
    start(receive) {
      pruning.set(FIRST_PRUNE_MS, prune);
      const take = (dms: DirectMessage[]): Promise<void> =>
        queue.run("", async () => {
          const ignored = new Set(await notOurs(dms));
          await receive(
            await toMessages(
              dms.filter((dm) => !isSaidInRoom(dm)),
              ignored,
            ),
          );
          await rooms.hear(dms.filter(isSaidInRoom), ignored);
        });
      const held = createHeldMessages(network, seen, take);
      const inbox = createInbox(network, {
        senders,
        admits,
        isKnown,
        onOpened,
        reactions: true,
        since() {
          if (listening) listening.since = Math.max(listening.since, seen.since());
          return seen.since();
        },
        isOfCrowd,
        async onMessages(dms) {
          const crowd = new Set(dms.filter(({ from }) => isOfCrowd(from)));
          keepTrying(() => rooms.hear([...crowd].filter(isSaidInRoom)));
          if (crowd.size < dms.length) await held.pass(dms.filter((dm) => !crowd.has(dm)));
          await passCrowd([...crowd], receive);
        },
        onStranger,
      });
      listening = { inbox, held, to: everyoneHeard(), since: seen.since() };
      return inbox.listen(BACKLOG_PATIENCE_MS);
    },
    refresh() {
      if (listening?.to !== everyoneHeard()) listenAgain();
    },
    refreshed: () => refreshed,
    stop() {
      pruning.clear();
      listening?.inbox.stop();
      listening?.held.stop();
      listening = undefined;
    },
    onAdmit(message, text) {
      const { id, from, expiresAt } = message;
      const { labels } = POLICIES[people.tierOf(from) === "admin" ? "admin" : "contact"];
      return { ...sender.heardFrom(message), ...quotes.row(id, from, { kind: "message", text, labels, expiresAt }) };
    },
    reply: sender.answer,
    answeredSince: (_via, since, thorough) => answeredSince(since, thorough),
  };
}
