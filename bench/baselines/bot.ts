// The Nostr half of both baselines, on stock nostr-tools. It keeps nothing on disk and has no tools.
import * as nip04 from "nostr-tools/nip04";
import { createRumor, createSeal, createWrap, unwrapEvent } from "nostr-tools/nip59";
import { SimplePool, useWebSocketImplementation } from "nostr-tools/pool";
import { finalizeEvent, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { hexToBytes } from "nostr-tools/utils";
import WebSocket from "ws";

export const SYSTEM = "You are a helpful assistant on Nostr. Be direct and brief.";
const KEPT_MESSAGES = 20;

export interface Turn {
  role: "user" | "assistant";
  content: string;
}

export const { SECRET = "", ADMIN = "", RELAY = "", MODEL_URL = "" } = process.env;

/** Answers the admin's DMs in the protocol that they came in. */
export function runBot(complete: (messages: Turn[]) => Promise<string>): void {
  useWebSocketImplementation(WebSocket);
  const secret = hexToBytes(SECRET);
  const pubkey = getPublicKey(secret);
  const pool = new SimplePool();
  const publish = (event: NostrEvent): Promise<string> => Promise.any(pool.publish([RELAY], event));
  let history: Turn[] = [];

  async function onevent(event: NostrEvent): Promise<void> {
    const message = event.kind === 4 ? event : unwrapEvent(event, secret);
    if (message.pubkey !== ADMIN) return;
    const content = event.kind === 4 ? nip04.decrypt(secret, ADMIN, event.content) : message.content;
    history = [...history.slice(-KEPT_MESSAGES), { role: "user", content }];
    const answer = await complete(history);
    history.push({ role: "assistant", content: answer });

    const tags = [
      ["p", ADMIN],
      ["e", message.id],
    ];
    const template = { created_at: Math.floor(Date.now() / 1000), tags };
    if (event.kind === 4) {
      await publish(finalizeEvent({ ...template, kind: 4, content: nip04.encrypt(secret, ADMIN, answer) }, secret));
      return;
    }
    // The admin's copy is sent before the bot's own copy is made, so the second does not count in the round trip.
    const rumor = createRumor({ ...template, kind: 14, content: answer }, secret);
    for (const reader of [ADMIN, pubkey]) await publish(createWrap(createSeal(rumor, secret, reader), reader));
  }

  pool.subscribe([RELAY], { kinds: [4, 1059], "#p": [pubkey] }, { onevent, oneose: () => console.log("ready") });
}
