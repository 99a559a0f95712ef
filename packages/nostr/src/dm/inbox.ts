import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, DAY, HOUR, messageOf, pause } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { sizeOf } from "../relay/pages.ts";
import type { Runtime } from "../runtime.ts";
import type { Filter } from "../transport.ts";
import { isSignerAway } from "../warning.ts";
import { type Watch, watch } from "../watch.ts";
import {
  CHAT_MESSAGE,
  cipherOf,
  FILE_MESSAGE,
  GIFT_WRAP,
  LEGACY_DM,
  MAX_BACKDATING,
  type Protocol,
  unseal,
  unwrap,
} from "./envelope.ts";
import { signerRation } from "./ration.ts";

/** How much further back than the messages wanted we look for their wraps, in seconds. */
export const WRAP_LOOK_BACK = MAX_BACKDATING + HOUR;
/** Named senders' kind 4 messages are heard from this much earlier, so that a slow clock can be reported. */
const SLOW_CLOCK = DAY;
/** A backlog is held so that it can be put in order, but only this long after its latest arrival. */
const BACKLOG_MS = 2000;
const MAX_BACKLOG = 2000;

export interface DirectMessage {
  /** The id of the kind 4 event, or the recomputed id of the rumor. */
  id: string;
  /** The event that carried it. One rumor can come in several wraps. */
  carrier: { id: string; createdAt: number };
  from: string;
  text: string;
  createdAt: number;
  protocol: Protocol;
  kind: number;
  tags: string[][];
  /** It reached the relay while we were listening. */
  live?: boolean;
}

export interface InboxOptions {
  /** The earliest time of interest, in seconds. Asked on each reconnect. */
  since(): number;
  /** Relays besides the transport's own. Asked on each `listen`. */
  alsoOn?(): string[];
  /** Whether to decrypt this sender's messages. */
  admits(sender: string): boolean;
  /** Whose kind 4 messages to ask for by name, and whether to ask for everyone else’s too. */
  senders(): { first: string[]; anyone: boolean };
  /** Whether the carrier with this id was handled in an earlier life. */
  isKnown(id: string): Promise<boolean>;
  /** Gets messages oldest first, one batch at a time. If it rejects, they come again. */
  onMessages(messages: DirectMessage[]): Promise<void>;
  /** Hears of a message that was not opened. `createdAt` is undefined for NIP-17, which hides it. */
  onStranger?(stranger: { from: string; protocol: Protocol; createdAt?: number; live: boolean }): void;
}

export interface Inbox {
  /** Listens, or starts over after `admits` or `senders` changed. Resolves once the backlog is handed over. */
  listen(patienceMs: number): Promise<void>;
  /** Whether every relay has handed over all that it holds. */
  isCaughtUp(): boolean;
  stop(): void;
}

/** Receives DMs in both protocols. */
export function openInbox(runtime: Omit<Runtime, "storage">, options: InboxOptions): Inbox {
  const { pubkey, signer, transport, clock, warn, stopping } = runtime;
  const opened = new QuickLRU<string, true>({ maxSize: 10_000 });
  const ration = signer.local ? undefined : signerRation(clock, () => void subscribe(0));
  let watches: (Watch & { paging: Set<string>; caughtUp: Set<string> })[] = [];
  let backlog: DirectMessage[] = [];
  let cancelBacklog = (): void => {};
  let handing = Promise.resolve();
  /** Messages being decrypted and batches being recorded. */
  let inHand = 0;
  let stopped = false;

  function handOver(): Promise<void> {
    cancelBacklog();
    const batch = backlog.sort((a, b) => a.createdAt - b.createdAt);
    backlog = [];
    if (batch.length === 0 || stopped) return handing;
    inHand++;
    handing = handing
      .then(() => options.onMessages(batch))
      .catch(async (error) => {
        if (stopped) return;
        warn("inbox", `Messages could not be recorded, and will be tried again: ${messageOf(error)}`);
        backlog.push(...batch);
        cancelBacklog = clock.after(5000, handOver);
      })
      .finally(() => inHand--);
    return handing;
  }

  /** Undefined if it cannot be read. While the signer is away, it waits. */
  async function decrypted<Value>(decrypt: () => Promise<Value>): Promise<Value | undefined> {
    for (let failures = 0; ; failures++) {
      stopping.throwIfAborted();
      try {
        return await decrypt();
      } catch (error) {
        if (!isSignerAway(error)) return undefined;
        if (failures === 0) warn("signer_unavailable", `Messages are waiting for the signer. ${messageOf(error)}`);
        await pause(clock, backoff(failures), stopping);
      }
    }
  }

  async function read(event: NostrEvent, live: boolean): Promise<DirectMessage | undefined> {
    const protocol = event.kind === LEGACY_DM ? "nip04" : "nip17";
    if (protocol === "nip04" && !live && event.created_at < options.since()) return undefined;
    const signed = protocol === "nip04" ? event : await decrypted(() => unwrap(runtime, event));
    if (!signed) return undefined;
    const from = signed.pubkey;
    if (!options.admits(from)) {
      if (from !== pubkey)
        options.onStranger?.({ from, protocol, live, createdAt: signed === event ? event.created_at : undefined });
      return undefined;
    }
    const inner = await decrypted(async () =>
      protocol === "nip17"
        ? unseal(runtime, signed)
        : { ...event, content: await cipherOf(signer, "nip04").decrypt(from, event.content, stopping) },
    );
    if (!inner) warn("unreadable_message", `A message from ${from} could not be decrypted or names a false author.`);
    if (!inner || (protocol === "nip17" && inner.kind !== CHAT_MESSAGE && inner.kind !== FILE_MESSAGE))
      return undefined;
    const { id, kind, tags, content: text, created_at: createdAt } = inner;
    return {
      id,
      kind,
      tags,
      text,
      createdAt,
      from,
      protocol,
      live,
      carrier: { id: event.id, createdAt: event.created_at },
    };
  }

  /** True if the event held nothing for us. */
  async function receive(event: NostrEvent, live: boolean): Promise<boolean> {
    if (opened.has(event.id) || stopped) return false;
    opened.set(event.id, true);
    inHand++;
    const message = await read(event, live).finally(() => inHand--);
    if (!message) return true;
    backlog.push(message);
    cancelBacklog();
    if (live || backlog.length >= MAX_BACKLOG) await handOver();
    else cancelBacklog = clock.after(BACKLOG_MS, handOver);
    return false;
  }

  function open(filter: () => Filter, patienceMs: number): (typeof watches)[number] {
    const paging = new Set<string>();
    const caughtUp = new Set<string>();
    const donePaging = (relay: string): void => {
      paging.delete(relay);
      if (watches.every((each) => each.paging.size === 0)) void handOver();
    };
    const watching = watch(
      transport,
      {
        alsoOn: options.alsoOn?.(),
        filter(relay) {
          paging.add(relay);
          caughtUp.delete(relay);
          return filter();
        },
        wants: async ({ id }) => !opened.has(id) && !(await options.isKnown(id)),
        async onEvent(event, { live }) {
          if (ration && event.kind === GIFT_WRAP) await ration.submit(() => receive(event, live), sizeOf(event));
          else await receive(event, live);
        },
        onCaughtUp(relay, whole) {
          if (!whole)
            warn("crowded_second", `${relay} holds more DMs in one second than it will return, so some may be missed.`);
          caughtUp.add(relay);
          donePaging(relay);
        },
        onInterrupted(relay) {
          caughtUp.delete(relay);
          donePaging(relay);
        },
      },
      clock,
      patienceMs,
    );
    return { ...watching, paging, caughtUp };
  }

  // Each has a queue of its own, so neither a flood of wraps nor one of kind 4 events holds up the admin's kind 4.
  async function subscribe(patienceMs: number): Promise<void> {
    for (const each of watches) each.stop();
    if (stopped) return;
    const { first, anyone } = options.senders();
    const toUs = (kind: number, lookBack = 0): Filter => ({
      kinds: [kind],
      "#p": [pubkey],
      since: Math.max(0, options.since() - lookBack),
    });
    const filters = [
      signer.nip04 && first.length > 0 && (() => ({ ...toUs(LEGACY_DM, SLOW_CLOCK), authors: first })),
      signer.nip04 && anyone && (() => toUs(LEGACY_DM)),
      signer.nip44 && (() => toUs(GIFT_WRAP, WRAP_LOOK_BACK)),
    ];
    watches = filters.flatMap((filter) => (filter ? [open(filter, patienceMs)] : []));
    await Promise.all(watches.map(({ settled }) => settled));
    await handOver();
  }

  return {
    listen(patienceMs) {
      opened.clear();
      return subscribe(patienceMs);
    },
    isCaughtUp: () =>
      watches.length > 0 &&
      backlog.length + inHand === 0 &&
      (ration?.isClear() ?? true) &&
      transport.status().every(({ url }) => watches.every(({ caughtUp }) => caughtUp.has(url))),
    stop() {
      stopped = true;
      cancelBacklog();
      ration?.stop();
      for (const each of watches) each.stop();
    },
  };
}
