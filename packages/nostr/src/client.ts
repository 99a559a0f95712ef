import { type Curve, parsePublicKey, type Signer } from "@didactyl/signer-interface";
import { byteLength, type Clock, DidactylError, MINUTE, memoryStorage, seconds, systemClock } from "@didactyl/util";
import QuickLRU from "quick-lru";
import type { RelayLists } from "./directory.ts";
import { type Composed, composeMessage } from "./dm/compose.ts";
import { type DirectMessage, type Inbox, openInbox } from "./dm/inbox.ts";
import { partJoiner } from "./dm/parts.ts";
import { tagValues } from "./events.ts";
import { describeFailures, type Network, openNetwork } from "./network.ts";
import type { RelayStatus, Transport } from "./transport.ts";

/** What fits in one event. An agent would take each part of a longer text as a message of its own. */
const MAX_MESSAGE_BYTES = 26_000;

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
  /** All that it answers: the answer to /stop also settles the messages that it stopped. */
  answers: string[];
}

/** The other end of an agent's DMs, for a program that talks to one. */
export interface DmClient {
  /** Resolves once answers can be received. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Resolves with the message's id once a relay has taken it, and rejects with the relays' reasons if none does. */
  send(to: string, text: string): Promise<string>;
  /** Sends, and resolves with the answer to that message. */
  ask(to: string, text: string, signal?: AbortSignal): Promise<ChatMessage>;
  /** Gets each new message, answers included, from those written to or passed to `listenTo`. */
  onMessage(listener: (message: ChatMessage) => void): () => void;
  listenTo(pubkey: string): void;
}

export function dmClient({ clock = systemClock, since, direct, ...options }: DmClientOptions): DmClient {
  const correspondents = new Set<string>();
  const listeners = new Set<(message: ChatMessage) => void>();
  const seen = new QuickLRU<string, true>({ maxSize: 2000 });
  const join = partJoiner();
  let running: { network: Network; inbox: Inbox } | undefined;
  let startedAt = 0;
  const sent = new Set<string>();
  let listed: string[] = [];

  /** An agent answers on the relays that our lists name or, if there are none, on its own. */
  async function followLists(): Promise<void> {
    if (!running || direct) return;
    const { network, inbox } = running;
    const relevant = (lists: RelayLists): string[] => (options.signer.nip44 ? lists.inbox : lists.read);
    const ours = (): string[] => relevant(network.directory.adminRelays());
    const theirs = await Promise.allSettled(ours().length ? [] : [...correspondents].map(network.directory.listsOf));
    const found = theirs.flatMap((each) => (each.status === "fulfilled" ? relevant(each.value) : []));
    const known = new Set([...listed, ...options.transport.status().map(({ url }) => url)]);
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
    // The look-back allows for the other side's clock, and would otherwise replay the end of an earlier chat.
    const isNew = message && (message.createdAt > startedAt || answers.some((id) => sent.has(id)));
    if (!isNew) return;
    const { id, from, text, createdAt } = message;
    for (const listener of [...listeners]) listener({ id, from, text, createdAt, replyTo: answers[0], answers });
  }

  function onMessage(listener: (message: ChatMessage) => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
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

  async function prepare(
    to: string,
    text: string,
  ): Promise<Composed & { deliver(): Promise<void>; stopping: AbortSignal }> {
    if (!running) throw new DidactylError("not_started", "Call start() before sending.");
    if (byteLength(JSON.stringify(text)) > MAX_MESSAGE_BYTES) {
      throw new DidactylError("too_long", `A message can hold ${MAX_MESSAGE_BYTES} bytes. Send it in pieces.`);
    }
    const { network } = running;
    const composed = await composeMessage(network, {
      to: listenTo(to),
      text,
      protocol: options.signer.nip44 ? "nip17" : "nip04",
    });
    sent.add(composed.id);
    void followLists();
    return {
      ...composed,
      stopping: network.stopping,
      async deliver() {
        // One attempt: a message that was reported as not sent must not arrive later.
        const parcels = composed.parcels.map((parcel) => ({ ...parcel, expires: 0, ...(direct && OWN_RELAYS) }));
        const report = await (await network.outbox.add(parcels)).report();
        if (report.answered.length === 0)
          throw new DidactylError("no_relay", `No relay took the message (${describeFailures(report)}).`);
      },
    };
  }

  return {
    onMessage,
    listenTo,
    async start() {
      startedAt = since === undefined ? seconds(clock) : since - 1;
      const network = await openNetwork({
        ...options,
        clock,
        storage: memoryStorage(),
        warn() {},
        onPeopleChange: followLists,
      });
      const inbox = openInbox(network, {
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
      const { id, deliver } = await prepare(to, text);
      await deliver();
      return id;
    },
    async ask(to, text, signal) {
      const { id, deliver, stopping } = await prepare(to, text);
      for (const each of [signal, stopping]) each?.throwIfAborted();
      const over = new AbortController();
      return new Promise<ChatMessage>((resolve, reject) => {
        const stopListening = onMessage(
          (message) => message.answers.includes(id) && message.from === parsePublicKey(to) && resolve(message),
        );
        const stopped = (): void => reject(new DidactylError("not_started", "The client stopped before the answer."));
        over.signal.addEventListener("abort", stopListening);
        signal?.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
        stopping.addEventListener("abort", stopped, { signal: over.signal });
        deliver().catch(reject);
      }).finally(() => over.abort());
    },
  };
}
