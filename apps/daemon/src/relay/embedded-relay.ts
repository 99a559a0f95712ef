// The Nostr relay inside the daemon. It lets an agent run with no outside relay: `chat`, `ask` and the page reach the
// agent through it, and the agent's records are stored in it.
//
// It speaks NIP-01 on the daemon's port. A client publishes with EVENT and gets OK. It subscribes with REQ, gets the
// stored matches, EOSE, and then new matches until it sends CLOSE. The event table honours deletions (NIP-09) and
// expiry (NIP-40), and `info` is the NIP-11 document.
//
// There is no authentication, so whoever can connect can read. Writing is restricted: an event must be signed by an
// owner (the agent or an admin), or name one in a `p` tag. frames.ts holds the limits and the parsing.

import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { newestFirst } from "@didactyl/nostr";
import { type Curve, eventSchema, isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import type { AddOutcome, EventFilter, EventTable } from "@didactyl/storage/sqlite";
import { matchFilter } from "nostr-tools/filter";
import { type WebSocket, WebSocketServer } from "ws";
import { filtersSchema, invalid, LIMITS, parseFrame } from "./frames.ts";

/**
 * The disk space for events that no owner signed. That includes the admin's NIP-17 DMs, whose wraps are signed by
 * throwaway keys. When it is full the oldest are dropped, since refusing new ones would let a flood lock the admin out.
 */
const GUEST_BYTES = 32 * 1024 * 1024;
/** A client that leaves this much unread is dropped. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;
const MAX_CONNECTIONS = 128;

/** One client's filters, by subscription id. */
type Subscriptions = Map<string, EventFilter[]>;
/** The last two fields of an OK frame. */
type Verdict = [accepted: boolean, message: string];

const VERDICTS: Record<AddOutcome, Verdict> = {
  stored: [true, ""],
  ephemeral: [true, ""],
  duplicate: [true, "duplicate: already have this event"],
  outdated: [false, "duplicate: have a newer event at this address"],
  deleted: [false, "blocked: its author deleted this event"],
  expired: [false, "invalid: this event has expired"],
};

export interface EmbeddedRelayOptions {
  events: EventTable;
  /** The hex keys of the agent and its admins. Asked anew for each event. */
  owners: () => string[];
  curve?: Curve;
}

export interface EmbeddedRelay {
  /** Takes over a connection from an HTTP server's `upgrade` event. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** The NIP-11 document. */
  info(): object;
  close(): void;
}

/** A NIP-01 relay that takes only events by or addressed to its owners. Whoever can connect may read. */
export function embeddedRelay({ events, owners, curve }: EmbeddedRelayOptions): EmbeddedRelay {
  const server = new WebSocketServer({
    noServer: true,
    maxPayload: LIMITS.max_message_length,
    // One frame per turn of the event loop, so that a flood cannot starve the agent.
    allowSynchronousEvents: false,
  });
  const clients = new Map<WebSocket, Subscriptions>();

  function admit(input: unknown): Verdict {
    const { data: event, error } = eventSchema.safeParse(input);
    if (error) return [false, invalid(error)];
    const keys = owners();
    const byOwner = keys.includes(event.pubkey);
    if (!byOwner && !event.tags.some(([name, key = ""]) => name === "p" && keys.includes(key))) {
      return [false, "restricted: this relay takes only events by or addressed to its agent and admins"];
    }
    if (event.created_at > Date.now() / 1000 + LIMITS.created_at_upper_limit) {
      return [false, `invalid: created_at is over ${LIMITS.created_at_upper_limit} seconds ahead`];
    }
    if (!isAuthentic(event, curve)) return [false, "invalid: the id or the signature is wrong"];
    let outcome: AddOutcome;
    try {
      outcome = events.add(event, byOwner ? {} : { guestBytes: GUEST_BYTES });
    } catch {
      return [false, "error: could not store the event; the disk may be full"];
    }
    if (outcome === "stored" || outcome === "ephemeral") broadcast(event);
    return VERDICTS[outcome];
  }

  function broadcast(event: NostrEvent): void {
    // nostr-tools reads `until: 0` as no bound.
    const matches = (filter: EventFilter): boolean =>
      matchFilter(filter, event) && event.created_at <= (filter.until ?? Infinity);
    for (const [client, subscriptions] of clients) {
      for (const [id, filters] of subscriptions) if (filters.some(matches)) send(client, "EVENT", id, event);
    }
  }

  /** Handles a REQ: sends the stored events that match, and returns the frame that ends the answer. */
  function subscribe(client: WebSocket, subscriptions: Subscriptions, id: string, input: unknown[]): string[] {
    const { data: filters, error } = filtersSchema.safeParse(input);
    // A malformed replacement leaves the subscription as it was, so CLOSED would be untrue.
    if (error) return subscriptions.has(id) ? ["NOTICE", invalid(error)] : ["CLOSED", id, invalid(error)];
    subscriptions.delete(id);
    if (subscriptions.size >= LIMITS.max_subscriptions) {
      return ["CLOSED", id, `rate-limited: at most ${LIMITS.max_subscriptions} subscriptions at once`];
    }
    try {
      const found = new Map<string, NostrEvent>();
      for (const filter of filters) {
        const limit = Math.min(filter.limit ?? LIMITS.default_limit, LIMITS.max_limit);
        for (const event of events.query({ ...filter, limit })) found.set(event.id, event);
      }
      for (const event of [...found.values()].sort(newestFirst)) send(client, "EVENT", id, event);
    } catch {
      return ["CLOSED", id, "error: could not read the stored events"];
    }
    subscriptions.set(id, filters);
    return ["EOSE", id];
  }

  function serve(client: WebSocket): void {
    const subscriptions: Subscriptions = new Map();
    clients.set(client, subscriptions);
    client.on("close", () => clients.delete(client));
    // ws has already begun to close the connection, with the fitting code.
    client.on("error", () => {});
    client.on("message", (data) => {
      if (!clients.has(client)) return;
      const frame = parseFrame(String(data));
      if (!frame) send(client, "NOTICE", 'invalid: expected ["EVENT", event], ["REQ", id, filter…] or ["CLOSE", id]');
      else if (frame[0] === "EVENT") send(client, "OK", frame[1].id, ...admit(frame[1]));
      else if (frame[0] === "REQ") send(client, ...subscribe(client, subscriptions, frame[1], frame.slice(2)));
      else subscriptions.delete(frame[1]);
    });
  }

  return {
    upgrade(request, socket, head) {
      if (clients.size < MAX_CONNECTIONS) return server.handleUpgrade(request, socket, head, serve);
      socket.on("error", () => {});
      socket.end("HTTP/1.1 503 Too many connections\r\nConnection: close\r\n\r\n", () => socket.destroy());
    },
    info: () => ({
      name: "Didactyl",
      description: "An agent's own relay. It takes only events by or addressed to the agent and its admins.",
      supported_nips: [1, 9, 11, 40],
      limitation: { ...LIMITS, restricted_writes: true, auth_required: false, payment_required: false },
    }),
    close() {
      server.close();
      for (const client of clients.keys()) client.terminate();
      clients.clear();
    },
  };
}

function send(client: WebSocket, ...frame: unknown[]): void {
  if (client.bufferedAmount > MAX_UNREAD_BYTES) client.terminate();
  else client.send(JSON.stringify(frame));
}
