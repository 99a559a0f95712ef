import { setTimeout as sleep } from "node:timers/promises";
import * as nip04 from "nostr-tools/nip04";
import { unwrapEvent } from "nostr-tools/nip17";
import { publish } from "../lib/admin.ts";
import type { RelayProcess } from "../lib/relay.ts";
import { admin, agent } from "./world.ts";

const PATIENCE_MS = 30_000;

/** The admin's side of the conversation. */
export interface Chat {
  send(text: string): Promise<void>;
  /** The agent's next DM. */
  next(): Promise<string>;
  /** Sends a slash command, and gives its answer. */
  command(text: string): Promise<string>;
}

export function chatOn(relay: RelayProcess): Chat {
  const read = new Set<string>();
  let last = "";

  async function send(text: string): Promise<void> {
    last = text;
    const event = admin.sign(4, nip04.encrypt(admin.secret, agent.pubkey, text), [["p", agent.pubkey]]);
    if (!(await publish(relay.url, event))) throw new Error(`The relay refused "${text}".`);
  }

  async function next(): Promise<string> {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
      const events = relay.stored({ kinds: [4, 1059], "#p": [admin.pubkey] });
      const event = events.findLast(({ id }) => !read.has(id));
      if (!event) continue;
      read.add(event.id);
      if (event.kind === 4) return nip04.decrypt(admin.secret, agent.pubkey, event.content);
      return unwrapEvent(event, admin.secret).content;
    }
    throw new Error(`The agent fell silent after "${last}".`);
  }

  return { send, next, command: (text) => send(text).then(next) };
}
