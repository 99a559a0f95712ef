// A port on relays. A text is gzipped, cut into parts, and each part is the NIP-44 content of an ephemeral event that
// names the other key in a `p` tag. Relays store none, so what is sent while the other end is away is lost.
import { describeFailures, type Report, type Transport } from "@didactyl/nostr";
import { type Cipher, type NostrEvent, parsePublicKey, type Signer } from "@didactyl/signer-interface";
import { type Clock, DidactylError, keyedQueue, parseJson, seconds, systemClock } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { gunzipped, gzipped } from "./gzip.ts";
import { REMOTE_CONTROL } from "./kind.ts";
import { createJoiner, partsOf } from "./parts.ts";
import type { Port, PortListener, PortTiming } from "./port.ts";

/** Encrypted, and once more for a bunker, a part stays under the 64 kB that relays take. */
const PART_CHARACTERS = 24_000;
/** Relays refuse an ephemeral event that is much older. */
const LONGEST_WAIT_MS = 120_000;

/** Public relays allow about six writes a minute, and the agent's answers need some of them. */
const TIMING: PortTiming = { gatherMs: 700, pushMs: 20_000, renewMs: 120_000, patienceMs: 25_000 };

export interface NostrPortOptions {
  /** It must have NIP-44. */
  signer: Signer;
  /** It must be open, as it is once an agent or a DM client has started on it. */
  transport: Transport;
  /** The other end's npub or hex key. */
  peer: string;
  /** Where the other end listens. By default the transport's own relays. A function is asked before each request. */
  relays?: string[] | (() => Promise<string[]>);
  clock?: Clock;
}

/** Both directions between our key and one other. */
export interface NostrLink {
  /** Resolves once a relay has taken all of it. */
  send(text: string, relays: string[]): Promise<void>;
  /** Takes the other key's events in turn. Gives a text when its last part comes, and never rejects. */
  receive(event: NostrEvent): Promise<string | undefined>;
  timing: PortTiming;
}

export function nostrLink({ signer, transport, peer, clock = systemClock }: NostrPortOptions): NostrLink {
  if (!signer.nip44) throw new DidactylError("no_cipher", "Remote control over Nostr needs a signer with NIP-44.");
  const cipher: Cipher = signer.nip44;
  const join = createJoiner();
  const queue = keyedQueue();
  let lastSending: AbortController | undefined;

  async function eventsOf(text: string): Promise<NostrEvent[]> {
    const events: NostrEvent[] = [];
    for (const part of partsOf(await gzipped(text), PART_CHARACTERS)) {
      const content = await cipher.encrypt(peer, JSON.stringify(part));
      events.push(
        await signer.signEvent({ kind: REMOTE_CONTROL, created_at: seconds(clock), tags: [["p", peer]], content }),
      );
    }
    return events;
  }

  async function send(text: string, relays: string[]): Promise<void> {
    const events = await eventsOf(text);
    // The last text got through elsewhere, so a relay at its limit need not catch up.
    lastSending?.abort();
    const sending = new AbortController();
    lastSending = sending;
    const cancelTimer = clock.after(LONGEST_WAIT_MS, () => sending.abort());
    const failed: Report["failed"] = [];
    const attempts = relays.map(async (relay) => {
      for (const event of events) {
        const report = await transport.publish(event, { relays: [relay], signal: sending.signal, onDelay() {} });
        if (report.answered.length === 0) throw failed.push(...report.failed);
      }
    });
    void Promise.allSettled(attempts).then(cancelTimer);
    await Promise.any(attempts).catch(() => {
      throw new DidactylError("no_relay", `No relay took the request (${describeFailures({ failed })}).`);
    });
  }

  async function open({ content }: NostrEvent): Promise<string | undefined> {
    const whole = join(parseJson(await cipher.decrypt(peer, content)));
    return whole && gunzipped(whole);
  }

  return { send, timing: TIMING, receive: (event) => queue.run("", () => open(event)).catch(() => undefined) };
}

/**
 * The admin's end of the port that an agent opens with the option `remote`.
 *
 * @example
 * const agent = connectAgent(nostrPort({ signer: admin, transport, peer: "npub1…" }));
 */
export function nostrPort(options: NostrPortOptions): Port {
  const { signer, transport, relays } = options;
  const peer = parsePublicKey(options.peer);
  const link = nostrLink({ ...options, peer });
  const known = new QuickLRU<string, true>({ maxSize: 200 });
  let listener: PortListener | undefined;
  let subscription: { on: string; end(): void } | undefined;

  function subscribe(self: string, alsoOn: string[]): () => void {
    const heardOn = new Set<string>();
    let wasCutOff = false;
    return transport.subscribe({
      filter: () => ({ kinds: [REMOTE_CONTROL], authors: [peer], "#p": [self] }),
      alsoOn,
      liveOnly: true,
      async onEvent(event) {
        if (known.has(event.id)) return;
        known.set(event.id, true);
        const text = await link.receive(event);
        if (text) listener?.onMessage(text);
      },
      onCaughtUp(relay) {
        heardOn.add(relay);
        if (wasCutOff) listener?.onOpen?.();
        wasCutOff = false;
      },
      onInterrupted(relay) {
        heardOn.delete(relay);
        wasCutOff = heardOn.size === 0;
      },
    });
  }

  return {
    timing: link.timing,
    async send(text) {
      const self = await signer.getPublicKey();
      const named = typeof relays === "function" ? await relays() : relays;
      const targets = named ?? transport.status().map(({ url }) => url);
      // The agent says nothing unasked, and replies where it was asked.
      if (listener && subscription?.on !== String(targets)) {
        const before = subscription;
        subscription = { on: String(targets), end: subscribe(self, targets) };
        before?.end();
      }
      await link.send(text, targets);
    },
    listen(given) {
      listener = given;
      return () => {
        subscription?.end();
        [listener, subscription] = [undefined, undefined];
      };
    },
  };
}
