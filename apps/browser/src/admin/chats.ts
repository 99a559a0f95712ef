import { dmClient, type RelayStatus, relayPool, type Transport } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { createListeners, DAY, DidactylError, messageOf, readKey, readRows, union } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import type { Login } from "../session.ts";
import { createDeliveries } from "./deliveries.ts";
import { type Entry, entrySchema, type Sent } from "./history.ts";
import { nextTime, timeOfReceived } from "./times.ts";

const AGENTS = "admin/agents";
const ENTRIES = "chat/";
const KEPT_ENTRIES = 1000;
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
  /** Where this agent may be listening: on our relays, and on those that it lists. */
  relaysOf(pubkey: string): Promise<string[]>;
  /** The open transport, so that other writes to the same relays share its pace. */
  transport: Transport;
  /** Why the history could not be saved, if the last attempt failed. */
  problem(): string | undefined;
  add(key: string, name: string): Promise<void>;
  remove(pubkey: string): Promise<void>;
  /** Sends each agent its own DM. Rejects only if it is certain that none of them arrived. */
  send(to: string[], text: string): Promise<void>;
  /** Whether no relay has yet confirmed the DM with this id, though one may have it. It is being sent again. */
  isUnconfirmed(id: string | undefined): boolean;
  onChange(listener: () => void): () => void;
}

export interface ChatOptions {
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
  const otherTabs = new BroadcastChannel("didactyl/chats");
  const entries = new Map(await readRows(storage, ENTRIES, entrySchema));
  // Ties go by key, so that every tab and every reload has the same order.
  const inOrder = (): [string, Entry][] => [...entries].sort(([x, a], [y, b]) => a.at - b.at || (x < y ? -1 : 1));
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
    onStatus({ state }) {
      changed.emit();
      if (state === "connected") deliveries.retry();
    },
    lookupRelays: options.lookupRelays,
    since: Math.floor(Math.max(oldest, firstAdded, Date.now() - CATCH_UP * 1000) / 1000),
    direct: options.daemon !== undefined,
  });

  const deliveries = createDeliveries(client, storage, changed.emit);

  /** With no entry, it removes the one under this key. */
  async function save(key: string, entry?: Entry): Promise<void> {
    if (entry) entries.set(key, entry);
    else entries.delete(key);
    const dropped = inOrder().slice(0, -KEPT_ENTRIES);
    for (const [old] of dropped) entries.delete(old);
    changed.emit();
    try {
      const removals = Object.fromEntries(dropped.map(([old]) => [ENTRIES + old, undefined]));
      await storage.write({ [ENTRIES + key]: entry && JSON.stringify(entry), ...removals });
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

  async function send(recipients: string[], text: string): Promise<void> {
    // The same words again, while the first are unconfirmed, are a retry and must not become a second message.
    const earlier = [...entries.values()].flatMap((entry) =>
      entry.type === "sent" && entry.text === text ? entry.to : [],
    );
    const fresh = recipients.filter(
      (to) => !earlier.some(({ agent, id }) => agent === to && deliveries.isUnconfirmed(id)),
    );
    if (fresh.length < recipients.length) deliveries.retry();
    if (fresh.length === 0) return;

    const key = crypto.randomUUID();
    const at = nextTime([...entries.values()]);
    const sent: Sent = { version: 1, type: "sent", at, text, to: fresh.map((agent) => ({ agent })) };
    entries.set(key, sent);
    changed.emit();
    await Promise.all(
      sent.to.map(async (each) => {
        try {
          const message = await client.prepare(each.agent, text);
          each.id = message.id;
          // First, so that no reload can leave a message that the agent has and the history lacks.
          await save(key, sent);
          await deliveries.deliver(message);
        } catch (error) {
          Object.assign(each, { id: undefined, failure: messageOf(error) });
        }
      }),
    );
    if (sent.to.some(({ id }) => id)) return save(key, sent);
    await save(key);
    throw new DidactylError("not_sent", union(sent.to.map(({ failure }) => failure)).join(" "));
  }

  // Another tab sends only the key that it changed. The value is read from the encrypted storage.
  otherTabs.onmessage = async ({ data }) => {
    if (data === AGENTS) return setAgents(await readAgents());
    const entry = await readKey(storage, ENTRIES + data, entrySchema);
    if (entry) entries.set(data, entry);
    else entries.delete(data);
    changed.emit();
  };
  client.onMessage((message) => {
    const { id, from, text, answers } = message;
    if (!agents.some(({ pubkey }) => pubkey === from)) return;
    answers.forEach(deliveries.confirm);
    if (entries.has(id)) return;
    const at = timeOfReceived(message, [...entries.values()]);
    void save(id, { version: 1, type: "received", id, from, text, answers, at });
  });
  setAgents(agents);
  if (options.daemon && !agents.some(({ pubkey }) => pubkey === options.daemon)) await add(options.daemon, "Daemon");
  await client.start();
  deliveries.resume().catch((error) => {
    problem = messageOf(error);
  });

  return {
    add,
    agents: () => agents,
    entries: () => inOrder().map(([, entry]) => entry),
    relays: pool.status,
    async relaysOf(pubkey) {
      const ours = pool.status().map(({ url }) => url);
      return union(ours, await client.inboxOf(pubkey).catch(() => []));
    },
    transport: pool,
    problem: () => problem,
    remove: (pubkey) => editAgents((known) => known.filter((each) => each.pubkey !== pubkey)),
    send,
    isUnconfirmed: deliveries.isUnconfirmed,
    onChange: changed.add,
  };
}
