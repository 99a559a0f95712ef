import type { NostrEvent } from "@didactyl/signer-interface";
import {
  type Clock,
  DidactylError,
  elapsed,
  isPrivateHost,
  messageOf,
  onAbort,
  openSocket,
  systemClock,
  type TimerSlot,
  timerSlot,
  union,
  type WebSocketClass,
} from "@didactyl/util";
import { parseRelayUrl, relayUrls } from "../address.ts";
import { newestFirst } from "../events.ts";
import type {
  Filter,
  PublishOptions,
  QueryOptions,
  RelayStatus,
  Report,
  Session,
  Subscription,
  Transport,
} from "../transport.ts";
import { type Connection, openConnection } from "./connection.ts";
import { follow } from "./follow.ts";
import { gather, type RelayRequest } from "./gather.ts";
import { type Dial, type Link, withAuth } from "./link.ts";
import { createPace } from "./pace.ts";
import { fetchPage, walkPages } from "./pages.ts";
import type { Refusal } from "./reasons.ts";
import { forgivingStalls } from "./stalls.ts";
import { createVerifier, type Verifier } from "./verifier.ts";
import { createWriteQueue, type WriteQueue } from "./write-queue.ts";

const QUERY_MS = 6000;
const PAGED_QUERY_MS = 120_000;
const PUBLISH_MS = 15_000;
/**
 * Temporary connections are those to relays that are not our own and carry no subscription. These limit how many are
 * open at once, and how long one stays open after its last use.
 */
const MAX_TEMPORARY_RELAYS = 40;
const IDLE_MS = 130_000;

export interface RelayPoolOptions {
  /** The global one unless given. Node 20 has none: pass the `ws` package's. */
  WebSocket?: WebSocketClass;
  /** Used for relays that the owner did not name. Pass a class that refuses names that resolve to private addresses. */
  GuardedWebSocket?: WebSocketClass;
  clock?: Clock;
}

interface PooledRelay {
  connection: Connection;
  writes: WriteQueue;
  follows: Map<Subscription, () => void>;
  idleTimer: TimerSlot;
}

/**
 * A transport over WebSockets. `urls` are its own relays, which it keeps connected; it connects to others when a
 * request names them. Each relay reconnects by itself, and every event is checked against its signature and filter.
 *
 * @example
 * const transport = relayPool(["wss://relay.example.com"]);
 * transport.open({ signer }); // An agent or a DM client does this for you.
 * const { events } = await transport.query([{ kinds: [1], limit: 10 }]);
 * transport.close();
 */
export function relayPool(urls: string[], options: RelayPoolOptions = {}): Transport {
  const { WebSocket = globalThis.WebSocket } = options;
  if (!WebSocket) {
    throw new DidactylError("bad_option", 'This runtime has no WebSocket. Pass one: import WebSocket from "ws".');
  }
  return { ...createTransport(urls, dialWith(WebSocket), options), WebSocket };
}

function dialWith(WebSocket: WebSocketClass): Dial {
  return (url, handlers) => openSocket(WebSocket, url, handlers);
}

/** The options of a transport that uses an app's own connections. */
export type AdapterOptions = Omit<RelayPoolOptions, "WebSocket">;

/** What `relayPool` and the adapters share: all but where a connection comes from. */
export function createTransport(urls: string[], dial: Dial, options: AdapterOptions): Transport {
  const guardedDial = options.GuardedWebSocket ? dialWith(options.GuardedWebSocket) : dial;
  const clock = forgivingStalls(options.clock ?? systemClock);
  const pool = new Map<string, PooledRelay>();
  const subscriptions = new Set<Subscription>();
  const pacesInMemory: NonNullable<Session["paces"]> = new Map();
  let own = union(urls.map(parseRelayUrl));
  let opened: { session: Session; verifier: Verifier } | undefined;

  /** The pool's entry for a relay, which is made if there is none, or the reason why we will not connect. */
  function connectTo(url: string): PooledRelay | NonNullable<Refusal> {
    const existing = pool.get(url);
    if (existing) return existing;
    if (!opened) return { reason: "the pool is closed", temporary: true };
    const { signer, trusts, onStatus, paces = pacesInMemory } = opened.session;
    const trusted = own.includes(url) || trusts?.(url);
    if (!trusted && isPrivateHost(new URL(url).hostname)) {
      return { reason: "is at a private address that the owner did not name", temporary: false };
    }
    const temporary = [...pool].filter(([other, { follows }]) => !own.includes(other) && follows.size === 0);
    if (temporary.length >= MAX_TEMPORARY_RELAYS && temporary[0]) disconnect(temporary[0][0]);
    const connection = openConnection({
      url,
      clock,
      signer,
      dial: trusted ? dial : guardedDial,
      eagerAuth: own.includes(url),
      onStatus: (status) => own.includes(url) && onStatus?.(status),
    });
    const pace = createPace(clock, paces.get(url), (learned) => paces.set(url, learned));
    const writes = createWriteQueue(clock, pace, {
      whyDown: () => (connection.status().state === "down" ? (connection.status().reason ?? "is down") : undefined),
      send(event) {
        return overLink(connection, async (link) => {
          const attempt = async (): Promise<{ refusal: Refusal }> => ({ refusal: await link.publish(event) });
          return (await withAuth(link, attempt, true)).refusal;
        });
      },
    });
    const pooled: PooledRelay = { connection, writes, follows: new Map(), idleTimer: timerSlot(clock) };
    pool.set(url, pooled);
    return pooled;
  }

  function disconnect(url: string): void {
    const pooled = pool.get(url);
    pool.delete(url);
    for (const stop of pooled?.follows.values() ?? []) stop();
    pooled?.idleTimer.clear();
    pooled?.connection.close();
    pooled?.writes.clear({ reason: "the connection closed", temporary: true });
  }

  function disconnectWhenIdle(url: string, pooled: PooledRelay): void {
    if (own.includes(url) || pooled.follows.size > 0) pooled.idleTimer.clear();
    else
      pooled.idleTimer.set(IDLE_MS, () =>
        pooled.writes.isEmpty() ? disconnect(url) : disconnectWhenIdle(url, pooled),
      );
  }

  /** Brings connections and their subscriptions in line with `own` and `subscriptions`. */
  function reconcile(): void {
    if (!opened) return;
    const relaysOf = ({ skipsOwn, alsoOn = [] }: Subscription): string[] =>
      union(skipsOwn ? [] : own, relayUrls(alsoOn));
    const wanted = new Map([...subscriptions].map((each) => [each, relaysOf(each)]));
    for (const url of union(own, ...wanted.values())) connectTo(url);
    for (const [url, pooled] of pool) {
      for (const [subscription, stop] of pooled.follows) {
        if (wanted.get(subscription)?.includes(url)) continue;
        pooled.follows.delete(subscription);
        stop();
      }
      const onLive = ({ id, pubkey }: NostrEvent): void =>
        void (pubkey === opened?.session.pubkey && pooled.writes.noteOwnEvent(id));
      for (const [subscription, relays] of wanted) {
        if (!relays.includes(url) || pooled.follows.has(subscription)) continue;
        pooled.follows.set(subscription, follow(pooled.connection, subscription, opened.verifier, clock, onLive));
      }
      disconnectWhenIdle(url, pooled);
    }
  }

  async function overLink(connection: Connection, request: (link: Link) => Promise<Refusal>): Promise<Refusal> {
    const link = await connection.link();
    if (!link) return { reason: connection.status().reason ?? "is down", temporary: true };
    const started = elapsed(clock);
    const refusal = await request(link).catch((error) => ({ reason: messageOf(error), temporary: true }));
    if (refusal) connection.report(refusal.reason);
    else if (elapsed(clock) - started < 1000) connection.lagging = false;
    return refusal;
  }

  function requestOnEach(relays: string[] | undefined, request: (on: PooledRelay) => Promise<Refusal>): RelayRequest[] {
    return (relays ? relayUrls(relays) : own).map((relay) => {
      const pooled = connectTo(relay);
      if (!("connection" in pooled)) return { relay, outcome: Promise.resolve(pooled) };
      disconnectWhenIdle(relay, pooled);
      const { connection } = pooled;
      const outcome = request(pooled);
      const onLate = (): void => {
        connection.lagging = true;
      };
      return { relay, outcome, lagging: connection.lagging, onLate };
    });
  }

  async function query(filters: Filter[], options: QueryOptions = {}) {
    const { relays, page, patient, strict, signal, deadlineMs = page ? PAGED_QUERY_MS : QUERY_MS } = options;
    const found = new Map<string, NostrEvent>();
    let finished = false;
    let isCrowded = false;

    async function read(link: Link, filter: Filter): Promise<Refusal> {
      const mine = new Set<string>();
      const enough = (): boolean => finished || mine.size >= (filter.limit ?? Number.POSITIVE_INFINITY);
      async function take(event: NostrEvent, asked: Filter): Promise<boolean> {
        if (enough() || !(await opened?.verifier.fits(event, asked))) return false;
        if (!found.has(event.id) && !opened?.verifier.isSigned(event)) return false;
        if (!found.has(event.id)) found.set(event.id, event);
        mine.add(event.id);
        return true;
      }
      if (page) {
        const { refusal, whole } = await walkPages({ link, clock, take, enough }, filter);
        isCrowded ||= !refusal && !whole;
        return refusal;
      }
      const { events, refusal } = await fetchPage(link, filter, clock);
      for (const event of events) await take(event, filter);
      return refusal;
    }

    async function readAll(link: Link): Promise<Refusal> {
      const unread = link.unread();
      // A few at a time: relays limit the requests that one connection may have open.
      for (let at = 0; at < filters.length && !finished; at += 4) {
        const refusals = await Promise.all(filters.slice(at, at + 4).map((filter) => read(link, filter)));
        const refusal = refusals.find(Boolean);
        if (refusal) return refusal;
      }
      return strict && link.unread() > unread
        ? { reason: "sent an event too large to read", temporary: false }
        : undefined;
    }

    const requests = requestOnEach(relays, ({ connection }) => overLink(connection, readAll));
    const report = await gather(requests, { clock, signal, patient, deadlineMs });
    finished = true;
    return { ...report, events: [...found.values()].sort(newestFirst), ...(isCrowded ? { isCrowded } : {}) };
  }

  function publish(event: NostrEvent, { relays, ...options }: PublishOptions = {}): Promise<Report> {
    // A caller who stops waiting is told that the event was not sent, so it must leave the queue then.
    const deadlineMs = options.onDelay ? undefined : PUBLISH_MS;
    const requests = requestOnEach(relays, ({ writes }) => {
      if (!deadlineMs) return writes.add(event, options);
      const ended = new AbortController();
      const cleanUp = [clock.after(deadlineMs, () => ended.abort())];
      if (options.signal) cleanUp.push(onAbort(options.signal, () => ended.abort()));
      return writes.add(event, { ...options, signal: ended.signal }).finally(() => {
        for (const each of cleanUp) each();
      });
    });
    return gather(requests, { clock, signal: options.signal, deadlineMs });
  }

  return {
    open(session) {
      if (opened) throw new DidactylError("bad_option", "This relay pool is in use. Make one for each agent.");
      opened = { session, verifier: createVerifier(clock, session.curve) };
      reconcile();
    },
    close() {
      opened = undefined;
      subscriptions.clear();
      for (const url of [...pool.keys()]) disconnect(url);
    },
    status: () => own.map((url): RelayStatus => pool.get(url)?.connection.status() ?? { url, state: "down" }),
    setRelays(next) {
      const before = own;
      own = union(next.map(parseRelayUrl));
      // A relay that joins or leaves our own is connected anew, because only our own get a sign-in unasked.
      for (const url of [...pool.keys()]) if (before.includes(url) !== own.includes(url)) disconnect(url);
      reconcile();
    },
    retrySignIns() {
      for (const { connection } of pool.values()) connection.retrySignIn();
    },
    publish,
    query,
    subscribe(subscription) {
      subscriptions.add(subscription);
      reconcile();
      return () => {
        subscriptions.delete(subscription);
        reconcile();
      };
    },
  };
}
