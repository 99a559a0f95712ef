// Listens to one group, and picks out what is said to the agent.
import { MAX_CLOCK_SKEW, type Subscription, tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, DAY, keyedQueue, messageOf, seconds, timerSlot } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { addressOf, type Group } from "../../settings/groups.ts";
import type { OwnMessage } from "../channel.ts";
import { isAutomatic } from "./addressing.ts";
import { CHAT, groupRelay, parentOf } from "./group-relay.ts";
import type { Observer, Receive } from "./on-demand.ts";
import type { ChannelParts } from "./room-channel.ts";

/** After a long stop, older mentions are not even looked for. */
const LOOK_BACK_SECONDS = 7 * DAY;
/** Past this, the audience's further mentions are left on the relay until the next connection. */
const MAX_WAITING = 2000;

export interface Listening {
  receive: Receive;
  /** When the agent came in, in seconds. */
  since: number;
  /** Whether all that the relay holds has been handed over, and new messages are coming in. */
  onState(isListening: boolean): void;
  onRefused(reason: string): void;
}

/** Both return a function that ends the subscription. */
export interface GroupListener {
  listen(listening: Listening): () => void;
  observe(observer: Observer): () => void;
}

export const expiryOf = (event: NostrEvent): number | undefined => Number(tagValue(event, "expiration")) || undefined;

export function groupListener({ network, people, seen, addressing }: ChannelParts, group: Group): GroupListener {
  const { pubkey, transport, clock, warn } = network;
  const address = addressOf(group);
  /** By id. An id is the hash of its event, so this holds before any signature is checked. */
  const isOurs = new QuickLRU<string, boolean>({ maxSize: 2000 });
  const filter = { kinds: [CHAT], "#h": [group.id] };
  // A private group's relay may show nothing to someone who has not signed in, and not say why.
  const where = { alsoOn: [group.relay], skipsOwn: true, signsIn: true } satisfies Partial<Subscription>;

  const isMentioned = (event: NostrEvent): boolean =>
    tagValues(event, "p").includes(pubkey) || addressing.isMentionedIn(event.content);

  /** Notes the event, and says whether it is worth checking its signature. */
  function mayMatter(event: NostrEvent, relay: string): boolean {
    // An event has one group, whatever further tags it carries.
    if (relay !== group.relay || tagValue(event, "h") !== group.id) return false;
    isOurs.set(event.id, event.pubkey === pubkey);
    const tier = people.tierOf(event.pubkey);
    if (tier === "stranger" || isAutomatic(event)) return false;
    const parent = parentOf(event);
    return tier === "admin" || isMentioned(event) || (parent !== undefined && isOurs.get(parent) !== false);
  }

  async function isForUs(event: NostrEvent): Promise<boolean> {
    if (isMentioned(event)) return true;
    const parent = parentOf(event);
    if (parent === undefined) return false;
    if (!isOurs.has(parent)) {
      const [found] = (await groupRelay(network, group).read({ ids: [parent] })) ?? [];
      isOurs.set(parent, found?.pubkey === pubkey);
    }
    return isOurs.get(parent) === true;
  }

  async function toMessages(events: { event: NostrEvent; live: boolean }[]): Promise<OwnMessage[]> {
    const messages: OwnMessage[] = [];
    for (const { event, live } of events) {
      const { id, pubkey: sender, content: text, created_at: createdAt } = event;
      if (people.tierOf(sender) === "admin") addressing.noteAdmin(address);
      if (!(await isForUs(event))) continue;
      const message = { id, sender, text, createdAt, expiresAt: expiryOf(event), isBacklog: !live };
      const place = { via: address, conversation: address, room: { parent: parentOf(event) } };
      messages.push(addressing.counted(address, { ...message, ...place, audience: "others" }));
    }
    return messages;
  }

  function listen({ receive, since, onState, onRefused }: Listening): () => void {
    const waiting = new Map<string, { event: NostrEvent; live: boolean }>();
    const queue = keyedQueue();
    const retry = timerSlot(clock);
    let failures = 0;
    let isStopped = false;

    // Stored messages come newest first, so they wait for the last page.
    const handOver = (): Promise<void> =>
      queue.run("", async () => {
        const batch = [...waiting.values()].sort((a, b) => a.event.created_at - b.event.created_at);
        try {
          const messages = await toMessages(batch);
          if (messages.length > 0 && !isStopped) await receive(messages);
          for (const { event } of batch) waiting.delete(event.id);
          failures = 0;
        } catch (error) {
          if (isStopped) return;
          if (failures === 0) warn("inbox", `Messages in ${address} will be tried again: ${messageOf(error)}`);
          retry.set(backoff(++failures), () => void handOver());
        }
      });

    const earliest = (): number => Math.max(since, seen.since(), seconds(clock) - LOOK_BACK_SECONDS);
    const unsubscribe = transport.subscribe({
      ...where,
      // What arrives just now from a slow clock is new, although it is dated before we came in.
      filter: () => ({ ...filter, since: Math.max(0, Math.min(earliest(), seconds(clock)) - MAX_CLOCK_SKEW) }),
      storedSince: earliest,
      wants: async (event, relay) => mayMatter(event, relay) && !(await seen.has(event.id)),
      async onEvent(event, { live }) {
        // The second of joining is history. It is dropped here and not by the filter, as some relays leave out the
        // second that `since` names, which would lose the next one.
        if (!live && event.created_at <= since) return;
        if (waiting.size >= MAX_WAITING && people.tierOf(event.pubkey) === "audience") return;
        waiting.set(event.id, { event, live });
        if (live && failures === 0) await handOver();
      },
      onCaughtUp: (relay) => void (relay === group.relay && handOver().then(() => isStopped || onState(true))),
      onInterrupted: (relay) => void (relay === group.relay && handOver().then(() => isStopped || onState(false))),
      onRefused: (relay, reason) => void (relay === group.relay && onRefused(reason)),
    });
    return () => {
      isStopped = true;
      retry.clear();
      unsubscribe();
    };
  }

  function observe({ onRequest, onAnswer, onGap }: Observer): () => void {
    let wasInterrupted = false;
    return transport.subscribe({
      ...where,
      liveOnly: true,
      filter: () => filter,
      wants: (event, relay) => mayMatter(event, relay) || event.pubkey === pubkey,
      async onEvent(event) {
        if (event.pubkey === pubkey) onAnswer(tagValues(event, "e"));
        else if (await isForUs(event).catch(() => true)) onRequest(event.id);
      },
      onInterrupted() {
        wasInterrupted = true;
      },
      onCaughtUp() {
        if (wasInterrupted) onGap();
        wasInterrupted = false;
      },
    });
  }

  return { listen, observe };
}
