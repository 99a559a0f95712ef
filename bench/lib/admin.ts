import { createCipheriv, createDecipheriv, createHmac, randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import * as nip44 from "nostr-tools/nip44";
import { type EventTemplate, generateSecretKey, getEventHash, type NostrEvent } from "nostr-tools/pure";
import { pointMultiply, signSchnorr, xOnlyPointFromScalar } from "tiny-secp256k1";
import WebSocket from "ws";
import * as z from "zod";

export interface Answer {
  /** Of the kind 4 or the rumor. Clients show one message for each. */
  id: string;
  text: string;
  replyTo?: string;
  /** The ids of all the messages that it answers, oldest first. `replyTo` is the last. */
  answers: string[];
  /** It only says that a run is still at work. */
  isProgress: boolean;
}

/**
 * The agent's admin. It uses none of the agent's DM code, so the two share no mistake. Its curve is libsecp256k1, since
 * with the one in nostr-tools the admin would use more of the processor than the daemon does.
 */
export interface Admin {
  pubkey: string;
  /** `id` is what the answer will name. */
  write(text: string, protocol: "nip04" | "nip17", createdAt?: number): { id: string; event: NostrEvent };
  read(event: NostrEvent): Answer;
}

const TWO_DAYS = 2 * 86_400;
const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");

function sharedSecret(secret: Uint8Array, peer: string): Uint8Array {
  const point = pointMultiply(Buffer.from(`02${peer}`, "hex"), secret, true);
  if (!point) throw new Error(`${peer} is not a key.`);
  return point.subarray(1);
}

const conversationKey = (shared: Uint8Array): Uint8Array => createHmac("sha256", "nip44-v2").update(shared).digest();

function sign(template: EventTemplate, secret: Uint8Array): NostrEvent {
  const unsigned = { ...template, pubkey: hex(xOnlyPointFromScalar(secret)) };
  const id = getEventHash(unsigned);
  return { ...unsigned, id, sig: hex(signSchnorr(Buffer.from(id, "hex"), secret)) };
}

export function adminOf(agent: string): Admin {
  const secret = generateSecretKey();
  const pubkey = hex(xOnlyPointFromScalar(secret));
  const shared = sharedSecret(secret, agent);
  const sealKey = conversationKey(shared);

  function open(event: NostrEvent): Pick<NostrEvent, "id" | "content" | "tags"> {
    if (event.kind !== 4) {
      const seal = JSON.parse(nip44.decrypt(event.content, conversationKey(sharedSecret(secret, event.pubkey))));
      return JSON.parse(nip44.decrypt(seal.content, sealKey));
    }
    const [body = "", iv = ""] = event.content.split("?iv=");
    const cipher = createDecipheriv("aes-256-cbc", shared, Buffer.from(iv, "base64"));
    return { ...event, content: cipher.update(body, "base64", "utf8") + cipher.final("utf8") };
  }

  return {
    pubkey,
    write(text, protocol, createdAt = Math.floor(Date.now() / 1000)) {
      const template = { created_at: createdAt, tags: [["p", agent]] };
      if (protocol === "nip04") {
        const iv = randomBytes(16);
        const cipher = createCipheriv("aes-256-cbc", shared, iv);
        const body = Buffer.concat([cipher.update(text), cipher.final()]).toString("base64");
        const event = sign({ ...template, kind: 4, content: `${body}?iv=${iv.toString("base64")}` }, secret);
        return { id: event.id, event };
      }
      const rumor = { ...template, pubkey, kind: 14, content: text };
      const id = getEventHash(rumor);
      const backdated = (): number => Math.floor(Date.now() / 1000) - randomInt(TWO_DAYS);
      const sealed = nip44.encrypt(JSON.stringify({ ...rumor, id }), sealKey);
      const seal = sign({ kind: 13, created_at: backdated(), tags: [], content: sealed }, secret);
      const throwaway = generateSecretKey();
      const content = nip44.encrypt(JSON.stringify(seal), conversationKey(sharedSecret(throwaway, agent)));
      return { id, event: sign({ ...template, kind: 1059, created_at: backdated(), content }, throwaway) };
    },
    read(event) {
      const { id, content, tags } = open(event);
      const [replyTo, ...earlier] = tags.flatMap(([name, value]) => (name === "e" && value) || []);
      const isProgress = tags.some(([name]) => name === "progress");
      return { id, text: content, replyTo, answers: replyTo ? [...earlier, replyTo] : [], isProgress };
    },
  };
}

const acceptance = z.tuple([z.literal("OK"), z.string(), z.literal(true), z.string()]);

/** Publishes over a new connection. True if the relay took the event. */
export async function publish(url: string, event: NostrEvent): Promise<boolean> {
  const socket = new WebSocket(url).on("error", () => {});
  const closed = new AbortController();
  socket.on("close", () => closed.abort());
  try {
    await once(socket, "open", closed);
    socket.send(JSON.stringify(["EVENT", event]));
    const [frame] = await once(socket, "message", closed);
    return acceptance.safeParse(JSON.parse(String(frame))).success;
  } catch {
    return false;
  } finally {
    socket.terminate();
  }
}
