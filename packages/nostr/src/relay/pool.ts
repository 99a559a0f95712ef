import type { NostrEvent } from "@didactyl/signer-interface";
import { type Clock, DidactylError, isPrivateHost, messageOf, systemClock } from "@didactyl/util";
import { parseRelayUrl, relayUrls } from "../address.ts";
import { newestFirst } from "../events.ts";
import type { Filter, QueryOptions, RelayStatus, Session, Subscription, Transport } from "../transport.ts";
import { type Connection, superviseRelay } from "./connection.ts";
import { follow } from "./follow.ts";
import { type Ask, gather } from "./gather.ts";
import { type Link, type Refusal, withAuth } from "./link.ts";
import { fetchPage, walkPages } from "./pages.ts";
import type { WebSocketClass } from "./socket.ts";
import { eventVerifier, type Verifier } from "./verifier.ts";

const QUERY_MS = 6000;
const PAGED_QUERY_MS = 120_000;
const PUBLISH_MS = 15_000;
/** Connections to other people's relays: how many at once, and how long one is kept after its last use. */
const MAX_GUESTS = 40;
const GUEST_IDLE_MS = 130_000;

export interface RelayPoolOptions {
  /** The global one unless given. Node 20 has none: pass the `ws` package's. */
  WebSocket?: WebSocketClass;
  /** For relays that the owner did not name. Lets a host check what their names resolve to. */
  GuardedWebSocket?: WebSocketClass;
  clock?: Clock;
}

interface Member {
  connection: Connection;
  follows: Map<Subscription, () => void>;
  cancelIdle?: () => void;
}

/** A transport that supervises each relay on its own and trusts none of them. */
export function relayPool(urls: string[], options: RelayPoolOptions = {}): Transport {
  const { WebSocket = globalThis.WebSocket, GuardedWebSocket = WebSocket, clock = systemClock } = options;
  if (!WebSocket) {
    throw new DidactylError("bad_option", 'This runtime has no WebSocket. Pass one: import WebSocket from "ws".');
  }
  const members = new Map<string, Member>();
  const subscriptions = new Set<Subscription>();
  let own = [...new Set(urls.map(parseRelayUrl))];
  let opened: { session: Session; verifier: Verifier } | undefined;

  function memberFor(url: string): Member | NonNullable<Refusal> {
    const existing = members.get(url);
    if (existing) return existing;
    if (!opened) return { reason: "the pool is closed", temporary: true };
    const { signer, trusts, onStatus } = opened.session;
    const trusted = own.includes(url) || trusts?.(url);
    if (!trusted && isPrivateHost(new URL(url).hostname)) {
      return { reason: "is at a private address that the owner did not name", temporary: false };
    }
    const guests = [...members].filter(([other, { follows }]) => !own.includes(other) && follows.size === 0);
    if (guests.length >= MAX_GUESTS && guests[0]) dismiss(guests[0][0]);
    const connection = superviseRelay({
      url,
      clock,
      signer,
      WebSocket: trusted ? WebSocket : GuardedWebSocket,
      eagerAuth: own.includes(url),
      onStatus: (status) => own.includes(url) && onStatus?.(status),
    });
    const member: Member = { connection, follows: new Map() };
    members.set(url, member);
    return member;
  }

  function dismiss(url: string): void {
    const member = members.get(url);
    members.delete(url);
    for (const stop of member?.follows.values() ?? []) stop();
    member?.cancelIdle?.();
    member?.connection.close();
  }

  function dismissWhenIdle(url: string, member: Member): void {
    member.cancelIdle?.();
    member.cancelIdle = undefined;
    if (own.includes(url) || member.follows.size > 0) return;
    member.cancelIdle = clock.after(GUEST_IDLE_MS, () => dismiss(url));
  }

  /** Brings connections and their subscriptions in line with `own` and `subscriptions`. */
  function reconcile(): void {
    if (!opened) return;
    const wanted = new Map([...subscriptions].map((each) => [each, [...own, ...relayUrls(each.alsoOn ?? [])]]));
    for (const url of new Set([...own, ...[...wanted.values()].flat()])) memberFor(url);
    for (const [url, member] of members) {
      for (const [subscription, stop] of member.follows) {
        if (wanted.get(subscription)?.includes(url)) continue;
        member.follows.delete(subscription);
        stop();
      }
      for (const [subscription, relays] of wanted) {
        if (!relays.includes(url) || member.follows.has(subscription)) continue;
        member.follows.set(subscription, follow(member.connection, subscription, opened.verifier, clock));
      }
      dismissWhenIdle(url, member);
    }
  }

  function askEach(relays: string[] | undefined, request: (link: Link) => Promise<Refusal>): Ask[] {
    return (relays ? relayUrls(relays) : own).map((relay) => {
      const member = memberFor(relay);
      if (!("connection" in member)) return { relay, outcome: Promise.resolve(member) };
      dismissWhenIdle(relay, member);
      const { connection } = member;
      const outcome = connection.link().then(async (link) => {
        if (!link) return { reason: connection.status().reason ?? "is down", temporary: true };
        const started = clock.now();
        const refusal = await request(link).catch((error) => ({ reason: messageOf(error), temporary: true }));
        if (refusal) connection.report(refusal.reason);
        else if (clock.now() - started < 1000) connection.lagging = false;
        return refusal;
      });
      const onLate = (): void => {
        connection.lagging = true;
      };
      return { relay, outcome, lagging: connection.lagging, onLate };
    });
  }

  async function query(filters: Filter[], { relays, page, patient, signal }: QueryOptions = {}) {
    const found = new Map<string, NostrEvent>();
    let finished = false;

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
      if (page) return (await walkPages({ link, clock, take, enough }, filter)).refusal;
      const { events, refusal } = await fetchPage(link, filter, clock);
      for (const event of events) await take(event, filter);
      return refusal;
    }

    const asks = askEach(relays, async (link) => {
      // A few at a time: relays limit the requests that one connection may have open.
      for (let at = 0; at < filters.length && !finished; at += 4) {
        const refusal = (await Promise.all(filters.slice(at, at + 4).map((filter) => read(link, filter)))).find(
          Boolean,
        );
        if (refusal) return refusal;
      }
      return undefined;
    });
    const report = await gather(asks, { clock, signal, patient, deadlineMs: page ? PAGED_QUERY_MS : QUERY_MS });
    finished = true;
    return { ...report, events: [...found.values()].sort(newestFirst) };
  }

  return {
    open(session) {
      if (opened) throw new DidactylError("bad_option", "This relay pool is in use. Make one for each agent.");
      opened = { session, verifier: eventVerifier(clock, session.curve) };
      reconcile();
    },
    close() {
      opened = undefined;
      subscriptions.clear();
      for (const url of [...members.keys()]) dismiss(url);
    },
    status: () => own.map((url): RelayStatus => members.get(url)?.connection.status() ?? { url, state: "down" }),
    setRelays(next) {
      const before = own;
      own = [...new Set(next.map(parseRelayUrl))];
      // A guest that becomes one of ours is connected anew, since ours sign in eagerly.
      for (const url of [...members.keys()]) if (before.includes(url) !== own.includes(url)) dismiss(url);
      reconcile();
    },
    publish(event, { relays, signal } = {}) {
      const send = async (link: Link): Promise<Refusal> =>
        (await withAuth(link, async () => ({ refusal: await link.publish(event) }), true)).refusal;
      return gather(askEach(relays, send), { clock, signal, deadlineMs: PUBLISH_MS });
    },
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
