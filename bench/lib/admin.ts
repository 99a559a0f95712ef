import { once } from "node:events";
import * as nip04 from "nostr-tools/nip04";
import { createRumor, createSeal, createWrap, unwrapEvent } from "nostr-tools/nip59";
import { finalizeEvent, generateSecretKey, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import WebSocket from "ws";
import * as z from "zod";

export interface Answer {
  text: string;
  replyTo?: string;
}

/** The agent's admin. It uses nostr-tools only, so it shares no mistake with the agent's own DM code. */
export interface Admin {
  pubkey: string;
  /** `id` is what the answer will name. */
  write(text: string, protocol: "nip04" | "nip17", createdAt?: number): { id: string; event: NostrEvent };
  read(event: NostrEvent): Answer;
}

export function adminOf(agent: string): Admin {
  const secret = generateSecretKey();
  return {
    pubkey: getPublicKey(secret),
    write(text, protocol, createdAt = Math.floor(Date.now() / 1000)) {
      const template = { created_at: createdAt, tags: [["p", agent]] };
      if (protocol === "nip04") {
        const event = finalizeEvent({ ...template, kind: 4, content: nip04.encrypt(secret, agent, text) }, secret);
        return { id: event.id, event };
      }
      const rumor = createRumor({ ...template, kind: 14, content: text }, secret);
      return { id: rumor.id, event: createWrap(createSeal(rumor, secret, agent), agent) };
    },
    read(event) {
      const { content, tags } =
        event.kind === 4
          ? { ...event, content: nip04.decrypt(secret, agent, event.content) }
          : unwrapEvent(event, secret);
      return { text: content, replyTo: tags.find(([name]) => name === "e")?.[1] };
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
