// The inbox receives DMs by NIP-17 (gift wraps, see envelope.ts) and by NIP-04 (kind 4).
//
// Each event is decrypted only as far as needed. A kind 4 names its sender, so a stranger's is not decrypted at all. A
// wrap hides its sender, so its outer layer is always opened, and the seal only if the sender is admitted.
//
// Relays send stored events newest first, and wraps carry false dates. So stored messages collect in a backlog, which
// is sorted by true date and handed to `onMessages` when paging ends or pauses. A live message is handed over at once,
// together with any backlog. The inbox saves nothing: its caller says what is already known.

import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, DAY, HOUR, messageOf, pause, timerSlot } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { tagValue, tagValues } from "../events.ts";
import { sizeOf } from "../relay/pages.ts";
import type { Runtime } from "../runtime.ts";
import { isSignerAway } from "../signer-errors.ts";
import type { Filter } from "../transport.ts";
import { type Watch, watch } from "../watch.ts";
import {
  CHAT_MESSAGE,
  cipherOf,
  FILE_MESSAGE,
  GIFT_WRAP,
  LEGACY_DM,
  MAX_BACKDATING,
  type Protocol,
  type Rumor,
  unseal,
  unwrap,
} from "./envelope.ts";
import { createThrottle } from "./throttle.ts";

/** How much further back than the messages wanted we look for their wraps, in seconds. */
export const WRAP_LOOK_BACK = MAX_BACKDATING + HOUR;
/** How much further back we ask for named senders' kind 4, so that one from a slow clock is seen and reported. */
const SLOW_CLOCK = DAY;
/** The backlog is handed over once no message has joined it for this long, even if paging has not ended. */
const BACKLOG_MS = 2000;
const MAX_BACKLOG = 2000;
const REACTION = 7;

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
  /** The earliest NIP-40 `expiration` on any of its layers, in seconds. */
  expiresAt?: number;
}

/** What opening a gift wrap showed, where it held no message to hand over. */
export interface OpenedWrap {
  id: string;
  createdAt: number;
  /** Its sender, if it was left sealed because they are not admitted. */
  stranger?: string;
  /** For our own copy of a DM, the ids of the messages that it answers. */
  answers?: string[];
  /** For our own copy, the message itself. */
  own?: Rumor;
}

export interface InboxOptions {
  /** The earliest time of interest, in seconds. Asked on each reconnect. */
  since(): number;
  /** Relays besides the transport's own. Asked on each `listen`. */
  alsoOn?(): string[];
  /** Also hands over gift-wrapped reactions (NIP-25), with kind 7. */
  reactions?: boolean;
  /** Whether to decrypt this sender's messages. */
  admits(sender: string): boolean;
  /** Whether an admitted sender could be anyone. A remote signer opens their wraps no faster than a stranger's. */
  isOfCrowd?(sender: string): boolean;
  /** Whose kind 4 messages to ask for by name, and whether to ask for everyone else’s too. */
  senders(): { first: string[]; anyone: boolean };
  /** Whether the kind 4 or wrap with this id was already handled, as before a restart. If so it is not decrypted. */
  isKnown(id: string): Promise<boolean>;
  /** Gets messages oldest first, one batch at a time. If it rejects, they come again. */
  onMessages(messages: DirectMessage[]): Promise<void>;
  /** Lets the caller remember a wrap for `isKnown`, so that a remote signer is not asked about it again. */
  onOpened?(wrap: OpenedWrap): Promise<void>;
  /** Called for a sender who is not admitted. `createdAt` is undefined for NIP-17, where it is inside the seal. */
  onStranger?(stranger: { from: string; protocol: Protocol; createdAt?: number; live: boolean }): void;
}

export interface Inbox {
  /** Listens, or starts over after `admits` or `senders` changed. Resolves once the backlog is handed over. */
  listen(patienceMs: number): Promise<void>;
  /** Whether every relay that serves DMs has handed over all that it holds. False if none serves them. */
  isCaughtUp(): boolean;
  stop(): void;
}

function earliestExpiration(layers: Pick<NostrEvent, "tags">[]): number | undefined {
  const times = layers.map((layer) => Number(tagValue(layer, "expiration")));
  const valid = times.filter((time) => Number.isSafeInteger(time) && time > 0);
  return valid.length > 0 ? Math.min(...valid) : undefined;
}

/**
 * Makes an inbox for both DM protocols. It receives nothing until `listen` is called.
 *
 * @example
 * const inbox = createInbox(network, {
 *   since: () => startedAt,
 *   admits: (sender) => sender === friend,
 *   senders: () => ({ first: [friend], anyone: false }),
 *   isKnown: async () => false,
 *   onMessages: async (messages) => console.log(messages.map(({ text }) => text)),
 * });
 * await inbox.listen(3000);
 */
export function createInbox(runtime: Omit<Runtime, "storage">, options: InboxOptions): Inbox {
  const { pubkey, signer, transport, clock, warn, stopping } = runtime;
  const opened = new QuickLRU<string, true>({ maxSize: 10_000 });
  const throttle = signer.local ? undefined : createThrottle(clock, () => void subscribe(0));
  let watches: (Watch & { paging: Set<string>; caughtUp: Set<string> })[] = [];
  let backlog: DirectMessage[] = [];
  const backlogTimer = timerSlot(clock);
  let flushing = Promise.resolve();
  /** Messages being decrypted and batches being recorded. */
  let inProgress = 0;
  let stopped = false;

  function flushBacklog(): Promise<void> {
    backlogTimer.clear();
    const batch = backlog.sort((a, b) => a.createdAt - b.createdAt);
    backlog = [];
    if (batch.length === 0 || stopped) return flushing;
    inProgress++;
    flushing = flushing
      .then(() => options.onMessages(batch))
      .catch(async (error) => {
        if (stopped) return;
        warn("inbox", `Messages could not be recorded, and will be tried again: ${messageOf(error)}`);
        backlog.push(...batch);
        if (!backlogTimer.isSet()) backlogTimer.set(5000, flushBacklog);
      })
      .finally(() => inProgress--);
    return flushing;
  }

  /** The result of `decrypt`, or undefined if it fails. While the signer is unavailable, it keeps trying. */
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

  /** A wrap that failed to decrypt is not reported: the signer may have refused, and may agree another time. */
  async function reportOpened(event: NostrEvent, found: Partial<OpenedWrap> = {}): Promise<undefined> {
    if (event.kind !== GIFT_WRAP) return;
    // If this is not recorded, the wrap is only opened once more.
    await options.onOpened?.({ id: event.id, createdAt: event.created_at, ...found }).catch(() => {});
  }

  async function read(event: NostrEvent, live: boolean): Promise<DirectMessage | undefined> {
    const protocol = event.kind === LEGACY_DM ? "nip04" : "nip17";
    if (protocol === "nip04" && !live && event.created_at < options.since()) return undefined;
    const outer =
      protocol === "nip04"
        ? { signed: event }
        : await decrypted(async () => ({ signed: await unwrap(runtime, event) }));
    if (!outer?.signed) return outer && reportOpened(event);
    const { signed } = outer;
    const from = signed.pubkey;
    if (!options.admits(from)) {
      if (from === pubkey) {
        const own = options.onOpened && signed !== event && (await decrypted(() => unseal(runtime, signed)));
        return own ? reportOpened(event, { answers: tagValues(own, "e"), own }) : undefined;
      }
      options.onStranger?.({ from, protocol, live, createdAt: signed === event ? event.created_at : undefined });
      return reportOpened(event, { stranger: from });
    }
    const inner = await decrypted(async () =>
      protocol === "nip17"
        ? unseal(runtime, signed)
        : { ...event, content: await cipherOf(signer, "nip04").decrypt(from, event.content, stopping) },
    );
    if (!inner) warn("unreadable_message", `A message from ${from} could not be decrypted or names a false author.`);
    if (!inner) return undefined;
    const kinds = [CHAT_MESSAGE, FILE_MESSAGE, ...(options.reactions ? [REACTION] : [])];
    if (protocol === "nip17" && !kinds.includes(inner.kind)) return reportOpened(event);
    const { id, kind, tags, content: text, created_at: createdAt } = inner;
    const carrier = { id: event.id, createdAt: event.created_at };
    const expiresAt = earliestExpiration([event, signed, inner]);
    return { id, kind, tags, text, createdAt, from, protocol, live, carrier, expiresAt };
  }

  /** Decrypts an event and adds its message to the backlog. True if it held none, or one from the crowd. */
  async function receive(event: NostrEvent, live: boolean): Promise<boolean> {
    if (opened.has(event.id) || stopped) return false;
    opened.set(event.id, true);
    inProgress++;
    const message = await read(event, live).finally(() => inProgress--);
    if (!message) return true;
    backlog.push(message);
    if (live || backlog.length >= MAX_BACKLOG) await flushBacklog();
    else backlogTimer.set(BACKLOG_MS, flushBacklog);
    return options.isOfCrowd?.(message.from) ?? false;
  }

  function open(filter: () => Filter, patienceMs: number): (typeof watches)[number] {
    const paging = new Set<string>();
    const caughtUp = new Set<string>();
    const donePaging = (relay: string): void => {
      paging.delete(relay);
      if (watches.every((each) => each.paging.size === 0)) void flushBacklog();
    };
    const watching = watch(
      transport,
      {
        alsoOn: options.alsoOn?.(),
        resumes: true,
        filter(relay) {
          paging.add(relay);
          caughtUp.delete(relay);
          return filter();
        },
        wants: async ({ id }) => !opened.has(id) && !(await options.isKnown(id)),
        async onEvent(event, { live }) {
          if (throttle && event.kind === GIFT_WRAP) await throttle.submit(() => receive(event, live), sizeOf(event));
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

  // Each filter is a subscription of its own, so that a flood of wraps or of strangers' kind 4 cannot delay a named
  // sender's kind 4.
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
    await flushBacklog();
  }

  return {
    listen(patienceMs) {
      opened.clear();
      return subscribe(patienceMs);
    },
    isCaughtUp() {
      const inboxes = transport.status().filter(({ withholdsDms }) => withholdsDms === undefined);
      return (
        watches.length > 0 &&
        inboxes.length > 0 &&
        backlog.length + inProgress === 0 &&
        (throttle?.isIdle() ?? true) &&
        inboxes.every(({ url }) => watches.every(({ caughtUp }) => caughtUp.has(url)))
      );
    },
    stop() {
      stopped = true;
      backlogTimer.clear();
      throttle?.stop();
      for (const each of watches) each.stop();
    },
  };
}
