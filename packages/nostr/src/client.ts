import { type Curve, parsePublicKey, type Signer } from "@didactyl/signer-interface";
import {
  backoff,
  byteLength,
  type Clock,
  codeOf,
  createListeners,
  DidactylError,
  elapsed,
  MINUTE,
  memoryStorage,
  onAbort,
  pause,
  seconds,
  systemClock,
} from "@didactyl/util";
import QuickLRU from "quick-lru";
import * as z from "zod";
import { ownRelayUrls } from "./address.ts";
import type { RelayLists } from "./directory.ts";
import { composeMessage } from "./dm/compose.ts";
import { createInbox, type DirectMessage, type Inbox } from "./dm/inbox.ts";
import { createPartJoiner } from "./dm/parts.ts";
import { tagValues } from "./events.ts";
import { describeFailures, type Network, openNetwork } from "./network.ts";
import { parcelSchema } from "./outbox/parcel.ts";
import type { RelayStatus, Transport } from "./transport.ts";

/** The most text that fits in one event. Longer text is refused: an agent would answer each part separately. */
const MAX_MESSAGE_BYTES = 26_000;

/** For how long `send` and `ask` go on sending a message that no relay has confirmed. */
const RESEND_MS = 30_000;

const OWN_RELAYS = { route: { to: "own" } } as const;

export interface DmClientOptions {
  signer: Signer;
  transport: Transport;
  /** Where else to look for the agent's relay lists. */
  lookupRelays?: string[];
  /** Also hear messages from this time on, in seconds, that were sent before `start`. */
  since?: number;
  /** Write and listen on the transport's relays alone, whatever the relay lists say. */
  direct?: boolean;
  onStatus?(status: RelayStatus): void;
  curve?: Curve;
  clock?: Clock;
}

/** A whole message: the parts of a long one are joined. */
export interface ChatMessage {
  id: string;
  from: string;
  text: string;
  /** By the sender's clock, in seconds. */
  createdAt: number;
  /** The id of the message that it answers. */
  replyTo?: string;
  /** The ids of all messages that it answers. A steered run has several, and /stop also names those that it stopped. */
  answers: string[];
  /** It was fetched from what a relay had stored, as after a start or an outage, so it may be old. */
  isBacklog: boolean;
}

/**
 * Checks a prepared message that was stored.
 *
 * @example
 * await client.deliver(preparedMessageSchema.parse(JSON.parse(saved)));
 */
export const preparedMessageSchema = z.object({ id: z.string(), parcels: z.array(parcelSchema) });

/** A message that is encrypted and signed, as plain JSON. However often it is delivered, it is one message. */
export type PreparedMessage = z.output<typeof preparedMessageSchema>;

/** The other end of an agent's DMs, for a program that talks to one. */
export interface DmClient {
  /** Resolves once answers can be received. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /**
   * Resolves with the message's id once a relay has taken it, and rejects with the relays' reasons if none does. If a
   * relay may have it and has not said so, the same events are sent again for 30 seconds. The error's code is then
   * `unconfirmed`, and otherwise `no_relay`.
   */
  send(to: string, text: string): Promise<string>;
  /** The first half of `send`, for a caller who wants to try again later without making a second message. */
  prepare(to: string, text: string): Promise<PreparedMessage>;
  /** The second half: one attempt, whose error's code speaks of that attempt alone. */
  deliver(message: PreparedMessage): Promise<void>;
  /** Sends, and resolves with the answer to that message. It gets a run of its own, where `send` may steer another. */
  ask(to: string, text: string, signal?: AbortSignal): Promise<ChatMessage>;
  /** Gets each new message, answers included, from those written to or passed to `listenTo`. */
  onMessage(listener: (message: ChatMessage) => void): () => void;
  listenTo(pubkey: string): void;
  /** The relays on which that key takes DMs, by its own list. Rejects if no relay answered. */
  inboxOf(pubkey: string): Promise<string[]>;
}

/**
 * Makes a client that exchanges DMs with agents, by NIP-17, or by NIP-04 if the signer lacks NIP-44.
 *
 * @example
 * const client = createDmClient({ signer, transport: relayPool(["wss://relay.example.com"]) });
 * await client.start();
 * const answer = await client.ask(agentNpub, "What is new?", AbortSignal.timeout(60_000));
 * console.log(answer.text);
 * await client.stop();
 */
export function createDmClient({ clock = systemClock, since, direct, ...options }: DmClientOptions): DmClient {
  const correspondents = new Set<string>();
  const received = createListeners<[ChatMessage]>();
  const seen = new QuickLRU<string, true>({ maxSize: 2000 });
  const join = createPartJoiner();
  let running: { network: Network; inbox: Inbox } | undefined;
  let startedAt = 0;
  const sent = new Set<string>();
  let listed: string[] = [];

  /** Listens where answers will arrive: on the relays that our lists name or, if there are none, on the agent's. */
  async function followLists(): Promise<void> {
    if (!running || direct) return;
    const { network, inbox } = running;
    const relevant = (lists: RelayLists): string[] => (options.signer.nip44 ? lists.inbox : lists.read);
    const ours = (): string[] => relevant(network.directory.adminRelays());
    const theirs = await Promise.allSettled(ours().length ? [] : [...correspondents].map(network.directory.listsOf));
    const found = theirs.flatMap((each) => (each.status === "fulfilled" ? relevant(each.value) : []));
    const known = new Set([...listed, ...ownRelayUrls(options.transport)]);
    const more = [...ours(), ...found].filter((url) => !known.has(url));
    if (more.length === 0) return;
    listed = [...listed, ...more];
    void inbox.listen(0);
  }

  function receive(part: DirectMessage): void {
    if (seen.has(part.id)) return;
    seen.set(part.id, true);
    const message = join(part);
    const answers = tagValues(part, "e");
    // We subscribe from a little before the start, in case the sender's clock is slow. So that an earlier chat is not
    // replayed, a message dated before the start counts only if it answers one that we sent.
    const isNew = message && (message.createdAt > startedAt || answers.some((id) => sent.has(id)));
    if (!isNew) return;
    const { id, from, text, createdAt } = message;
    received.emit({ id, from, text, createdAt, replyTo: answers[0], answers, isBacklog: !message.live });
  }

  function listenTo(pubkey: string): string {
    const hex = parsePublicKey(pubkey);
    if (!correspondents.has(hex)) {
      correspondents.add(hex);
      void running?.inbox.listen(0);
      void followLists();
    }
    return hex;
  }

  function started(): Network {
    if (!running) throw new DidactylError("not_started", "Call start() before sending.");
    return running.network;
  }

  async function prepare(to: string, text: string, tags?: string[][]): Promise<PreparedMessage> {
    const network = started();
    if (byteLength(JSON.stringify(text)) > MAX_MESSAGE_BYTES) {
      throw new DidactylError("too_long", `A message can hold ${MAX_MESSAGE_BYTES} bytes. Send it in pieces.`);
    }
    const protocol = options.signer.nip44 ? "nip17" : "nip04";
    const composed = await composeMessage(network, { to: listenTo(to), text, protocol, tags });
    void followLists();
    return composed;
  }

  async function deliver({ id, parcels }: PreparedMessage): Promise<void> {
    sent.add(id);
    // One attempt: a message that was reported as not sent must not arrive later.
    const once = parcels.map((parcel) => ({ ...parcel, expires: 0, ...(direct && OWN_RELAYS) }));
    const report = await (await started().outbox.add(once)).report();
    if (report.answered.length > 0) return;
    const reasons = describeFailures(report);
    throw report.failed.some(({ unanswered }) => unanswered)
      ? new DidactylError("unconfirmed", `The message may have arrived, but no relay confirmed it (${reasons}).`)
      : new DidactylError("no_relay", `No relay took the message (${reasons}).`);
  }

  /** Delivers a message, and again for a while if it is unconfirmed. No later refusal proves that it did not arrive. */
  async function deliverPatiently(message: PreparedMessage): Promise<void> {
    const { stopping } = started();
    try {
      await deliver(message);
    } catch (error) {
      const deadline = elapsed(clock) + RESEND_MS;
      for (let failures = 0; codeOf(error) === "unconfirmed" && elapsed(clock) < deadline; failures++) {
        await pause(clock, backoff(failures, RESEND_MS / 4), stopping);
        if (stopping.aborted) break;
        if (
          await deliver(message).then(
            () => true,
            () => false,
          )
        )
          return;
      }
      throw error;
    }
  }

  return {
    onMessage: received.add,
    listenTo,
    inboxOf: async (pubkey) => (await started().directory.listsOf(parsePublicKey(pubkey))).inbox,
    prepare: (to, text) => prepare(to, text),
    deliver,
    async start() {
      startedAt = since === undefined ? seconds(clock) : since - 1;
      const network = await openNetwork({
        ...options,
        clock,
        storage: memoryStorage(),
        warn() {},
        onPeopleChange: followLists,
      });
      const inbox = createInbox(network, {
        alsoOn: () => listed,
        since: () => startedAt - 15 * MINUTE,
        admits: (sender) => correspondents.has(sender),
        senders: () => ({ first: [...correspondents], anyone: false }),
        isKnown: async () => false,
        onMessages: async (messages) => messages.forEach(receive),
      });
      running = { network, inbox };
      // The subscription covers everything since `startedAt` whenever it opens, so there is nothing to wait for.
      void inbox.listen(0);
      if (!direct) void network.directory.setAdmins([network.pubkey], 0);
    },
    async stop() {
      running?.inbox.stop();
      await running?.network.close();
      running = undefined;
    },
    async send(to, text) {
      const message = await prepare(to, text);
      await deliverPatiently(message);
      return message.id;
    },
    async ask(to, text, signal) {
      const { stopping } = started();
      const question = await prepare(to, text, [["ask"]]);
      for (const each of [signal, stopping]) each?.throwIfAborted();
      const cleanUp: (() => void)[] = [];
      return new Promise<ChatMessage>((resolve, reject) => {
        const isAnswer = ({ answers, from }: ChatMessage): boolean =>
          answers.includes(question.id) && from === parsePublicKey(to);
        const stopped = (): void => reject(new DidactylError("not_started", "The client stopped before the answer."));
        cleanUp.push(received.add((message) => isAnswer(message) && resolve(message)));
        cleanUp.push(onAbort(stopping, stopped));
        if (signal) cleanUp.push(onAbort(signal, () => reject(signal.reason)));
        deliverPatiently(question).catch(reject);
      }).finally(() => {
        for (const stopListening of cleanUp) stopListening();
      });
    },
  };
}
