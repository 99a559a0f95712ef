import { dmClient, type RelayStatus, relayPool, type Transport } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { createListeners, DAY, DidactylError, messageOf, readKey, readRows, union } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import type { Login } from "../session.ts";
import { type Entry, entrySchema, type Sent } from "./history.ts";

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
  /** The open transport, so that other writes to the same relays share its pace. */
  transport: Transport;
  /** Why the history could not be saved, if the last attempt failed. */
  problem(): string | undefined;
  add(key: string, name: string): Promise<void>;
  remove(pubkey: string): Promise<void>;
  /** Sends each agent its own DM. Rejects if none of them could be sent. */
  send(to: string[], text: string): Promise<void>;
  onChange(listener: () => void): () => void;
}

interface ChatOptions {
  relays: string[];
  lookupRelays: string[];
  /** Set for a login by a daemon's link: that daemon's agent. It listens on `relays`, so no relay list is looked up. */
  daemon?: string;
}

export function shortNpub(pubkey: string): string {
  const npub = npubEncode(pubkey);
  return `${npub.slice(0, 9)}…${npub.slice(-4)}`;
}

export async function openChats({ signer, storage, pubkey: self }: Login, options: ChatOptions): Promise<Chats> {
  const changed = createListeners();
  const openedAt = Date.now();
  const otherTabs = new BroadcastChannel("didactyl/chats");
  const entries = new Map(await readRows(storage, ENTRIES, entrySchema));
  const inOrder = (): [string, Entry][] => [...entries].sort(([, a], [, b]) => a.at - b.at);
  const readAgents = async (): Promise<Contact[]> => (await readKey(storage, AGENTS, agentsSchema))?.agents ?? [];
  let agents = await readAgents();
  let problem: string | undefined;

  // Once the history is full, nothing older than its first entry is fetched, or dropped entries would come back.
  const oldest = entries.size < KEPT_ENTRIES ? 0 : (inOrder()[0]?.[1].at ?? 0);
  const firstAdded = Math.min(Date.now(), ...agents.map(({ addedAt }) => addedAt));
  const pool = relayPool(options.relays, { WebSocket });
  const client = dmClient({
    signer,
    transport: pool,
    onStatus: changed.emit,
    lookupRelays: options.lookupRelays,
    since: Math.floor(Math.max(oldest, firstAdded, Date.now() - CATCH_UP * 1000) / 1000),
    direct: options.daemon !== undefined,
  });

  async function save(key: string, entry: Entry): Promise<void> {
    entries.set(key, entry);
    const dropped = inOrder().slice(0, -KEPT_ENTRIES);
    for (const [old] of dropped) entries.delete(old);
    changed.emit();
    try {
      const removals = Object.fromEntries(dropped.map(([old]) => [ENTRIES + old, undefined]));
      await storage.write({ [ENTRIES + key]: JSON.stringify(entry), ...removals });
      problem = undefined;
      otherTabs.postMessage(key);
    } catch (error) {
      problem = messageOf(error);
      changed.emit();
    }
  }

  function setAgents(next: Contact[]): void {
    agents = next;
    for (const { pubkey } of agents) client.listenTo(pubkey);
    changed.emit();
  }

  async function editAgents(edit: (agents: Contact[]) => Contact[]): Promise<void> {
    await navigator.locks.request(AGENTS, async () => {
      const next = edit(await readAgents());
      await storage.write({ [AGENTS]: JSON.stringify({ version: 1, agents: next }) });
      setAgents(next);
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

  // Another tab sends only the key that it changed. The value is read from the encrypted storage.
  otherTabs.onmessage = async ({ data }) => {
    if (data === AGENTS) return setAgents(await readAgents());
    const entry = await readKey(storage, ENTRIES + data, entrySchema);
    if (entry) entries.set(data, entry);
    changed.emit();
  };
  client.onMessage(({ id, from, text, answers, createdAt }) => {
    if (entries.has(id) || !agents.some(({ pubkey }) => pubkey === from)) return;
    // Messages are ordered by when they arrive, since `createdAt` has only whole seconds and comes from another clock.
    // One that was sent before the page opened keeps its own time, put at the end of that second.
    const at = createdAt * 1000 < openedAt - LATE_MS ? createdAt * 1000 + 999 : Date.now();
    void save(id, { version: 1, type: "received", id, from, text, answers, at });
  });
  setAgents(agents);
  if (options.daemon && !agents.some(({ pubkey }) => pubkey === options.daemon)) await add(options.daemon, "Daemon");
  await client.start();

  return {
    add,
    agents: () => agents,
    entries: () => inOrder().map(([, entry]) => entry),
    relays: pool.status,
    transport: pool,
    problem: () => problem,
    remove: (pubkey) => editAgents((known) => known.filter((each) => each.pubkey !== pubkey)),
    async send(recipients, text) {
      const key = crypto.randomUUID();
      const sent: Sent = { version: 1, type: "sent", at: Date.now(), text, to: recipients.map((agent) => ({ agent })) };
      entries.set(key, sent);
      changed.emit();
      await Promise.all(
        sent.to.map(async (each) => {
          try {
            each.id = await client.send(each.agent, text);
            await save(key, sent);
          } catch (error) {
            each.failure = messageOf(error);
          }
        }),
      );
      if (sent.to.some(({ id }) => id)) return save(key, sent);
      entries.delete(key);
      changed.emit();
      throw new DidactylError("not_sent", union(sent.to.map(({ failure }) => failure)).join(" "));
    },
    onChange: changed.add,
  };
}
