import type { Curve, EventTemplate, NostrEvent, Signer } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { type Clock, keyedQueue, seconds, systemClock } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { getPublicKey } from "nostr-tools/pure";
import { CHAT_MESSAGE, GIFT_WRAP, LEGACY_DM, type Protocol, rumorOf, unseal, unwrap, wrap } from "../dm/envelope.ts";
import { tagValue } from "../events.ts";
import type { MemoryRelay } from "./relay.ts";

export interface ReceivedMessage {
  id: string;
  from: string;
  text: string;
  protocol: Protocol;
  createdAt: number;
  tags: string[][];
  /** The id of the message that it answers. */
  replyTo?: string;
}

/** Someone with a key, who writes straight into relays and reads straight from them. Times are in seconds. */
export interface TestPerson {
  readonly pubkey: string;
  readonly signer: Required<Signer>;
  /** DMs to this person, once each and as they arrived. Each part of a long answer is an entry. */
  readonly inbox: ReceivedMessage[];
  publish(template: Partial<EventTemplate> & { kind: number }): Promise<NostrEvent>;
  /** NIP-17 unless told otherwise. Gives the id that an answer will name, and the event that carries it. */
  send(
    to: string,
    text: string,
    protocol?: Protocol,
    times?: { sentAt?: number; wrappedAt?: number },
  ): Promise<{ id: string; event: NostrEvent }>;
}

/**
 * A person with a new key, on one relay or several.
 *
 * @example
 * const admin = testPerson(relay);
 * await admin.send(agentPubkey, "Hello");
 * await vi.waitFor(() => expect(admin.inbox).toHaveLength(1));
 */
export function testPerson(
  relay: MemoryRelay | MemoryRelay[],
  { clock = systemClock, curve, secret = randomBytes(32) }: { clock?: Clock; curve?: Curve; secret?: Uint8Array } = {},
): TestPerson {
  const relays = [relay].flat();
  const pubkey = curve ? bytesToHex(curve.publicKey(secret)) : getPublicKey(secret);
  const signer = keySigner(secret, { curve });
  const keys = { signer, clock, curve, stopping: new AbortController().signal };
  const inbox: ReceivedMessage[] = [];
  const carriers = new Set<string>();
  const queue = keyedQueue();
  let sent = 0;

  async function read(event: NostrEvent): Promise<void> {
    const seal = event.kind === GIFT_WRAP ? await unwrap(keys, event) : undefined;
    const message =
      event.kind === LEGACY_DM
        ? { ...event, content: await signer.nip04.decrypt(event.pubkey, event.content) }
        : seal && (await unseal(keys, seal));
    if (!message || inbox.some(({ id }) => id === message.id)) return;
    const { id, pubkey: from, content: text, created_at: createdAt, tags } = message;
    const protocol = seal ? "nip17" : "nip04";
    inbox.push({ id, from, text, createdAt, tags, protocol, replyTo: tagValue(message, "e") });
  }

  for (const each of relays) {
    each.onEvent((event) => {
      const isDm = event.kind === LEGACY_DM || event.kind === GIFT_WRAP;
      if (!isDm || tagValue(event, "p") !== pubkey || carriers.has(event.id)) return;
      carriers.add(event.id);
      // Like any client, this shows nothing for a DM that it cannot decrypt.
      queue.run("read", () => read(event)).catch(() => {});
    });
  }

  function put(event: NostrEvent): NostrEvent {
    for (const each of relays) each.put(event);
    return event;
  }

  const publish: TestPerson["publish"] = async (template) =>
    put(await signer.signEvent({ created_at: seconds(clock), tags: [], content: "", ...template }));

  return {
    pubkey,
    signer,
    inbox,
    publish,
    async send(to, text, protocol = "nip17", { sentAt = seconds(clock), wrappedAt } = {}) {
      if (protocol === "nip04") {
        const content = await signer.nip04.encrypt(to, text);
        const event = await publish({ kind: LEGACY_DM, created_at: sentAt, tags: [["p", to]], content });
        return { id: event.id, event };
      }
      const tags = [
        ["p", to],
        ["salt", String(++sent)],
      ];
      const rumor = rumorOf({ kind: CHAT_MESSAGE, created_at: sentAt, tags, content: text }, pubkey);
      return { id: rumor.id, event: put(await wrap(keys, rumor, to, wrappedAt)) };
    },
  };
}
