import { dmClient, type RelayStatus, relayPool } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { DAY, DidactylError, messageOf, readKey, readRows } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import type { Login } from "../session.ts";
import { type Entry, entrySchema, received, type Sent } from "./history.ts";

const AGENTS = "admin/agents";
const ENTRIES = "chat/";
const KEPT_ENTRIES = 1000;
const LATE_MS = 60_000;
/** How far back answers are fetched that came while the page was closed, in seconds. */
const CATCH_UP = 7 * DAY;

const contactSchema = z.object({ pubkey: z.string(), name: z.string(), addedAt: z.number() });
const agentsSchema = z.object({ version: z.literal(1), agents: z.array(contactSchema) });
export type Contact = z.output<typeof contactSchema>;

/** The admin's DMs with their agents, kept in this browser and shared by its tabs. */
export interface Chats {
  agents(): Contact[];
  /** Oldest first. */
  entries(): Entry[];
  relays(): RelayStatus[];
  /** Why the history could not be saved, if the last attempt failed. */
  problem(): string | undefined;
  add(key: string, name: string): Promise<void>;
  remove(pubkey: string): Promise<void>;
  /** Sends each agent its own DM. Rejects if none of them could be sent. */
  send(to: string[], text: string): Promise<void>;
  onChange(listener: () => void): () => void;
}

interface Where {
  relays: string[];
  lookupRelays: string[];
  /** The agent whose link this login came from, and which said that it listens on `relays`. */
  daemon?: string;
}

export function shortNpub(pubkey: string): string {
  const npub = npubEncode(pubkey);
  return `${npub.slice(0, 9)}…${npub.slice(-4)}`;
}

export async function openChats({ signer, storage, pubkey: self }: Login, where: Where): Promise<Chats> {
  const listeners = new Set<() => void>();
  const openedAt = Date.now();
  const otherTabs = new BroadcastChannel("didactyl/chats");
  const entries = new Map(await readRows(storage, ENTRIES, entrySchema));
  const inOrder = (): [string, Entry][] => [...entries].sort(([, a], [, b]) => a.at - b.at);
  const readAgents = async (): Promise<Contact[]> => (await readKey(storage, AGENTS, agentsSchema))?.agents ?? [];
  let agents = await readAgents();
  let problem: string | undefined;

  function changed(): void {
    for (const listener of listeners) listener();
  }

  // Nothing older than the oldest entry of a full history is fetched, or what was dropped would come back.
  const oldest = entries.size < KEPT_ENTRIES ? 0 : (inOrder()[0]?.[1].at ?? 0);
  const firstAdded = Math.min(Date.now(), ...agents.map(({ addedAt }) => addedAt));
  const pool = relayPool(where.relays, { WebSocket });
  const client = dmClient({
    signer,
    transport: pool,
    onStatus: changed,
    lookupRelays: where.lookupRelays,
    since: Math.floor(Math.max(oldest, firstAdded, Date.now() - CATCH_UP * 1000) / 1000),
    direct: where.daemon !== undefined,
  });

  async function keep(key: string, entry: Entry): Promise<void> {
    entries.set(key, entry);
    const dropped = inOrder().slice(0, -KEPT_ENTRIES);
    for (const [old] of dropped) entries.delete(old);
    changed();
    try {
      const removals = Object.fromEntries(dropped.map(([old]) => [ENTRIES + old, undefined]));
      await storage.write({ [ENTRIES + key]: JSON.stringify(entry), ...removals });
      problem = undefined;
      otherTabs.postMessage(key);
    } catch (error) {
      problem = messageOf(error);
      changed();
    }
  }

  function adopt(next: Contact[]): void {
    agents = next;
    for (const { pubkey } of agents) client.listenTo(pubkey);
    changed();
  }

  async function editAgents(edit: (agents: Contact[]) => Contact[]): Promise<void> {
    await navigator.locks.request(AGENTS, async () => {
      const next = edit(await readAgents());
      await storage.write({ [AGENTS]: JSON.stringify({ version: 1, agents: next }) });
      adopt(next);
    });
    otherTabs.postMessage(AGENTS);
  }

  async function add(key: string, name: string): Promise<void> {
    const pubkey = parsePublicKey(key);
    if (pubkey === self) throw new DidactylError("bad_key", "That is your own key. Give the agent's npub.");
    const added = { pubkey, name: name.trim() || shortNpub(pubkey), addedAt: Date.now() };
    await editAgents((known) =>
      known.some((each) => each.pubkey === pubkey)
        ? known.map((each) => (each.pubkey === pubkey ? { ...each, name: added.name } : each))
        : [...known, added],
    );
  }

  // Only a name crosses the channel: what it names is read from the encrypted storage.
  otherTabs.onmessage = async ({ data }) => {
    if (data === AGENTS) return adopt(await readAgents());
    const entry = await readKey(storage, ENTRIES + data, entrySchema);
    if (entry) entries.set(data, entry);
    changed();
  };
  client.onMessage((message) => {
    if (entries.has(message.id) || !agents.some(({ pubkey }) => pubkey === message.from)) return;
    // One that was fetched late keeps its own time. For the rest, the agent's clock is too coarse to order them by.
    const sentAt = message.createdAt * 1000;
    void keep(message.id, received(message, sentAt < openedAt - LATE_MS ? sentAt + 999 : Date.now()));
  });
  adopt(agents);
  if (where.daemon && !agents.some(({ pubkey }) => pubkey === where.daemon)) await add(where.daemon, "Daemon");
  await client.start();

  return {
    add,
    agents: () => agents,
    entries: () => inOrder().map(([, entry]) => entry),
    relays: pool.status,
    problem: () => problem,
    remove: (pubkey) => editAgents((known) => known.filter((each) => each.pubkey !== pubkey)),
    async send(recipients, text) {
      const key = crypto.randomUUID();
      const sent: Sent = { version: 1, type: "sent", at: Date.now(), text, to: recipients.map((agent) => ({ agent })) };
      entries.set(key, sent);
      changed();
      await Promise.all(
        sent.to.map(async (each) => {
          try {
            each.id = await client.send(each.agent, text);
            await keep(key, sent);
          } catch (error) {
            each.failure = messageOf(error);
          }
        }),
      );
      if (sent.to.some(({ id }) => id)) return keep(key, sent);
      entries.delete(key);
      changed();
      throw new DidactylError("not_sent", [...new Set(sent.to.map(({ failure }) => failure))].join(" "));
    },
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
