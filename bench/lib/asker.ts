import { equal, ok } from "node:assert/strict";
import { keySigner } from "@didactyl/signer-interface/key";
import { systemClock } from "@didactyl/util";
import { generateSecretKey, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { curve } from "../../apps/daemon/src/curve.ts";
import { type Protocol, rumorOf, unseal, unwrap, wrap } from "../../packages/nostr/src/dm/envelope.ts";
import { answerTo, type InstantRelay } from "./instant.ts";

export type { Protocol };

const PATIENCE_MS = 60_000;

/** An admin who times answers. Unlike `adminOf`, it has the fast curve, which 20,000 messages need. */
export interface Asker {
  pubkey: string;
  /** `ms` runs from the relay's sending the DM to its getting the answer: signing and opening are outside it. */
  say(text: string, protocol: Protocol): Promise<{ text: string; ms: number }>;
  /** Puts a numbered question, checks the answer, and gives the time. */
  ask(protocol: Protocol): Promise<number>;
}

export function askerOf(agent: string, relay: InstantRelay): Asker {
  const secret = generateSecretKey();
  const pubkey = getPublicKey(secret);
  const signer = keySigner(secret, { curve });
  const keys = { signer, curve, clock: systemClock, stopping: new AbortController().signal };
  let count = 0;

  async function write(content: string, protocol: Protocol): Promise<NostrEvent> {
    // Numbered, since the same words twice in one second would be one message.
    const tags = [
      ["p", agent],
      ["n", String(++count)],
    ];
    const template = { created_at: Math.floor(Date.now() / 1000), tags };
    if (protocol === "nip17") return wrap(keys, rumorOf({ ...template, kind: 14, content }, pubkey), agent);
    return signer.signEvent({ ...template, kind: 4, content: await signer.nip04.encrypt(agent, content) });
  }

  async function read(event: NostrEvent): Promise<string | undefined> {
    if (event.kind === 4) return signer.nip04.decrypt(agent, event.content);
    const seal = await unwrap(keys, event);
    return seal?.pubkey === agent ? (await unseal(keys, seal))?.content : undefined;
  }

  const say: Asker["say"] = async (text, protocol) => {
    const question = await write(text, protocol);
    const answered = relay.nextDm(pubkey);
    const timer = setTimeout(() => ok(false, `No answer to "${text}"`), PATIENCE_MS);
    const began = performance.now();
    relay.put(question);
    const { event, at } = await answered;
    clearTimeout(timer);
    equal(event.kind, question.kind);
    return { text: (await read(event)) ?? "", ms: at - began };
  };

  return {
    pubkey,
    say,
    async ask(protocol) {
      const number = count;
      const { text, ms } = await say(`Question ${number}: would it be safe to do this the other way round?`, protocol);
      equal(text, answerTo(number));
      return ms;
    },
  };
}
