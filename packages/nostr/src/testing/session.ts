import { isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import { relayUrls } from "../address.ts";
import { matches, tagValue } from "../events.ts";
import type { Filter } from "../transport.ts";

/** Change these at any time. Chances are from 0 to 1. */
export interface RelayFaults {
  /** Refuses connections. Setting it also ends the open ones. */
  down?: boolean;
  /** Half-open: sockets stay as they are, and nothing passes in either direction. */
  silent?: boolean;
  /** NIP-42: challenges on connecting and needs it for everything, or challenges at the first REQ or EVENT. */
  auth?: "connect" | "req" | "event";
  /** The most stored events that one filter returns. */
  cap?: number;
  /** Leaves out stored events that are dated exactly `since`, as some relays do against NIP-01. */
  exclusiveSince?: boolean;
  /** Refuses every EVENT with this reason, such as "rate-limited: slow down". */
  refuse?: string;
  /**
   * Takes a burst of `perMinute` events and then that many a minute, and refuses the rest as `rate-limited`. More than
   * `banAfter` refusals in an hour earn an hour's ban.
   */
  writeLimit?: { perMinute: number; banAfter?: number };
  /** Refuses events that are dated more than this many seconds from the relay's clock. */
  dateLimit?: { past?: number; future?: number };
  /** Answers every REQ with CLOSED and this reason. */
  refuseRequests?: string;
  /** Delays all that the relay sends. */
  delayMs?: number;
  /** The chance that the connection breaks at a frame, in either direction, which is then lost. */
  drop?: number;
  /** The chance that an event is sent twice. */
  duplicate?: number;
  /** The chance that a live event is up to a second late, and that a page comes oldest first. */
  reorder?: number;
  /** Seeds the chances. Read when the relay is added. */
  seed?: number;
}

export interface SessionHost {
  url: string;
  faults: RelayFaults;
  happens(chance?: number): boolean;
  /** Runs something up to a second from now. */
  later(run: () => void): void;
  find(filter: Filter): NostrEvent[];
  /** Counts a write, and gives the reason if it is over a limit. */
  checkLimits(event: NostrEvent): string | undefined;
  /** Gives the reason if the event is not new. */
  accept(event: NostrEvent): string | undefined;
}

type ClientFrame = ["EVENT" | "AUTH", NostrEvent] | ["REQ" | "CLOSE", string, ...Filter[]];

/** The relay's side of one connection. */
export interface RelaySession {
  receive(text: string): void;
  broadcast(event: NostrEvent): void;
}

export function createRelaySession(
  host: SessionHost,
  challenge: string,
  send: (frame: unknown[]) => void,
): RelaySession {
  const { faults, happens } = host;
  const requests = new Map<string, Filter[]>();
  let challenged = false;
  let signedIn = false;

  function demandAuth(place: RelayFaults["auth"]): string | undefined {
    if (signedIn || (faults.auth !== "connect" && faults.auth !== place)) return undefined;
    if (!challenged) send(["AUTH", challenge]);
    challenged = true;
    return "auth-required: sign in first";
  }

  function sendEvent(id: string, event: NostrEvent): void {
    send(["EVENT", id, event]);
    if (happens(faults.duplicate)) send(["EVENT", id, event]);
  }

  function request(id: string, filters: Filter[]): void {
    const refusal = demandAuth("req") ?? faults.refuseRequests;
    if (refusal !== undefined) {
      send(["CLOSED", id, refusal]);
      return;
    }
    const stored = (filter: Filter): NostrEvent[] =>
      host.find(filter).filter((event) => !faults.exclusiveSince || event.created_at !== filter.since);
    const page = [...new Set(filters.flatMap((filter) => stored(filter).slice(0, faults.cap)))];
    for (const event of happens(faults.reorder) ? page.reverse() : page) sendEvent(id, event);
    send(["EOSE", id]);
    requests.set(id, filters);
  }

  demandAuth("connect");
  return {
    receive(text) {
      const frame: ClientFrame = JSON.parse(text);
      if (frame[0] === "REQ") request(frame[1], frame.slice(2) as Filter[]);
      else if (frame[0] === "CLOSE") requests.delete(frame[1]);
      else if (frame[0] === "EVENT") {
        const refusal = demandAuth("event") ?? faults.refuse ?? host.checkLimits(frame[1]);
        const reason = refusal ?? host.accept(frame[1]) ?? "";
        send(["OK", frame[1].id, refusal === undefined && !reason.startsWith("blocked"), reason]);
      } else if (frame[0] === "AUTH") {
        const [, event] = frame;
        const [relay] = relayUrls([tagValue(event, "relay") ?? ""]);
        const named = tagValue(event, "challenge") === challenge && relay === host.url;
        signedIn = event.kind === 22242 && named && isAuthentic(event);
        send(["OK", event.id, signedIn, signedIn ? "" : "invalid: bad sign-in"]);
      }
    },
    broadcast(event) {
      for (const [id, filters] of requests) {
        if (!filters.some((filter) => matches(filter, event))) continue;
        if (happens(faults.reorder)) host.later(() => sendEvent(id, event));
        else sendEvent(id, event);
      }
    },
  };
}
