import { answeredOnRelays, createInbox, type DirectMessage, type Inbox, type Network, tagValue } from "@didactyl/nostr";
import { DAY, HOUR, keyedQueue, messageOf, seconds, timerSlot, union } from "@didactyl/util";
import type { Seen } from "../intake/seen.ts";
import type { Uses } from "../services.ts";
import type { AwaitedAnswers } from "./awaited-answers.ts";
import type { Channel, OwnMessage } from "./channel.ts";
import { AUTOMATIC, type DmSender, protocolSchema } from "./dm-sender.ts";
import { openStrangerReply } from "./stranger-reply.ts";

/** How long a start waits for the stored DMs of a relay that says nothing. */
const BACKLOG_PATIENCE_MS = 1000;
const FIRST_PRUNE_MS = 60_000;
const PRUNE_EVERY_MS = 6 * HOUR * 1000;
const FILE_MESSAGE = 15;
const MAX_HOPS_READ = 100;

/** The channel of kind 4 and NIP-17 DMs. Its `start` resolves once the stored ones are recorded. */
export interface DmChannel extends Channel {
  /** Looks through the relays again if there is now someone new to listen to. */
  refresh(): void;
}

interface Parts extends Uses<"people" | "settings"> {
  network: Network;
  seen: Seen;
  sender: DmSender;
  awaited: AwaitedAnswers;
}

export async function openDmChannel({ network, people, settings, seen, sender, awaited }: Parts): Promise<DmChannel> {
  const { directory, transport, storage, clock, stopping, warn } = network;
  const replyToStranger = await openStrangerReply({ storage, clock, settings, warn }, sender);
  const pruning = timerSlot(clock);
  const queue = keyedQueue();
  let listening: { inbox: Inbox; to: string } | undefined;

  function senders(): { first: string[]; anyone: boolean } {
    const { peers = [], wot, stranger_reply } = settings().security ?? {};
    return {
      first: union(people.admins(), peers, awaited.senders()),
      anyone: wot === "chat" || Boolean(stranger_reply),
    };
  }
  const everyoneHeard = (): string =>
    JSON.stringify([senders(), settings().security?.wot === "chat" && [...directory.follows()]]);

  /** Leaves out the answers to our own questions to other agents, which go to the runs that wait for them. */
  async function toMessages(dms: DirectMessage[]): Promise<OwnMessage[]> {
    const messages: OwnMessage[] = [];
    for (const dm of dms) {
      const { id, carrier, from, text, createdAt } = dm;
      const until = Math.max(createdAt, carrier.createdAt);
      const changes = { ...seen.row(carrier.id, until), ...seen.row(id, until) };
      if (people.tierOf(from) !== "admin" && !(await seen.has(id)) && (await awaited.take(dm, changes))) continue;
      const hops = Math.min(MAX_HOPS_READ, Math.max(0, Number(tagValue(dm, "hops")) || 0)) || undefined;
      const file = dm.kind === FILE_MESSAGE ? dm.tags : undefined;
      const isAutomatic = dm.tags.some(([name]) => name === AUTOMATIC);
      messages.push({
        id,
        sender: from,
        text,
        createdAt,
        via: dm.protocol,
        isBacklog: !dm.live,
        isAutomatic,
        hops,
        file,
        changes,
      });
    }
    return messages;
  }

  function prune(): void {
    pruning.set(PRUNE_EVERY_MS, prune);
    // A relay that stays away must not make the journal grow for ever.
    const isOverdue =
      seen.floor() < seconds(clock) - 30 * DAY && transport.status().some(({ state }) => state === "connected");
    if (listening?.inbox.isCaughtUp() || isOverdue)
      seen.prune(stopping).catch((error) => warn("journal", messageOf(error)));
  }

  return {
    name: "dm",
    start(receive) {
      pruning.set(FIRST_PRUNE_MS, prune);
      const inbox = createInbox(network, {
        senders,
        since: seen.floor,
        isKnown: seen.has,
        admits: (key) => people.tierOf(key) !== "stranger" || awaited.senders().includes(key),
        onMessages: (dms) => queue.run("", async () => receive(await toMessages(dms))),
        onStranger({ live, createdAt, ...stranger }) {
          const isFresh = createdAt === undefined ? live : createdAt > seconds(clock) - DAY;
          if (isFresh && !directory.follows().has(stranger.from)) replyToStranger(stranger);
        },
      });
      listening = { inbox, to: everyoneHeard() };
      return inbox.listen(BACKLOG_PATIENCE_MS);
    },
    refresh() {
      if (!listening || listening.to === everyoneHeard()) return;
      listening.to = everyoneHeard();
      void listening.inbox.listen(0);
    },
    stop() {
      pruning.clear();
      listening?.inbox.stop();
      listening = undefined;
    },
    onAdmit: sender.heardFrom,
    reply: (to, { text }, alsoAnswers) => sender.answer(to, text, alsoAnswers),
    answeredSince: (via, since) =>
      answeredOnRelays(network, { protocol: protocolSchema.parse(via), since, isKnown: seen.has }),
  };
}
