import { isPrivateHost, parseJson, union } from "@didactyl/util";
import * as z from "zod";
import type { NostrEvent } from "../signer.ts";
import { MAX_RELAYS, parseRelays } from "./link.ts";
import { type BunkerRelay, type BunkerRelayOptions, type Outgoing, openBunkerRelay } from "./relay.ts";

/** The step of the pace at which a relay's allowance covers the bunker's answers too. */
const SHARED_STEP = 2;

interface RelaySetOptions extends Omit<BunkerRelayOptions, "onEvent"> {
  /** Resolves with whether the event is the bunker's. */
  onEvent(event: NostrEvent): Promise<boolean>;
  onMove(urls: string[]): void;
}

/** The relays on which the bunker is met. Each request goes to all of them. */
export interface RelaySet extends Pick<BunkerRelay, "send" | "withdraw" | "endTurn" | "close"> {
  urls(): string[];
  /** Whether the request has gone out on no relay, and waits for its turn on one that works. */
  holds(request: Outgoing): boolean;
  /** What is wrong with each relay, if none works. */
  outage(): string | undefined;
  /** Whether every relay that works limits our writes. */
  areSlowed(): boolean;
  /** Slows down, for a bunker whose answers are being refused. */
  leaveRoomForAnswers(): void;
  /**
   * Takes an answer to `switch_relays`. The old relays stay until the bunker has been heard on a new one, so that a list
   * that we cannot reach does not end the session.
   */
  switchTo(answer: unknown): void;
}

const isPrivate = (url: string): boolean => isPrivateHost(new URL(url).hostname);

/** The usable addresses in a list, which bunkers send as JSON text or as it is. */
function relaysIn(answer: unknown): string[] {
  const list = z.array(z.string()).safeParse(typeof answer === "string" ? parseJson(answer) : answer).data ?? [];
  const urls = list.slice(0, MAX_RELAYS).flatMap((text) => {
    try {
      return text.includes("://") ? parseRelays([text]) : [];
    } catch {
      return [];
    }
  });
  return union(urls);
}

export function openRelaySet(initial: string[], options: RelaySetOptions): RelaySet {
  const relays = new Map<string, BunkerRelay>();
  const requests = new Set<Outgoing>();
  /** The relays that the bunker asked for, while old ones are still open. */
  let move: { to: string[]; isHeard?: boolean } | undefined;
  const urls = (): string[] => [...relays.keys()];
  const all = (): BunkerRelay[] => [...relays.values()];

  function open(url: string): void {
    async function onEvent(event: NostrEvent): Promise<void> {
      const current = move;
      if ((await options.onEvent(event)) && current?.to.includes(url)) current.isHeard = true;
      finishMove();
    }
    const relay = openBunkerRelay(url, { ...options, onEvent });
    relays.set(url, relay);
    for (const request of requests) relay.send(request);
  }

  /** Waits until no request is out, since its answer may come on an old relay alone. */
  function finishMove(): void {
    if (!move?.isHeard || requests.size > 0) return;
    const { to } = move;
    move = undefined;
    for (const [url, relay] of relays) {
      if (to.includes(url)) continue;
      relays.delete(url);
      relay.close();
    }
    options.onMove(to);
  }

  initial.forEach(open);
  return {
    urls,
    send(request) {
      requests.add(request);
      for (const relay of all()) relay.send(request);
    },
    withdraw(request) {
      requests.delete(request);
      for (const relay of all()) relay.withdraw(request);
    },
    endTurn() {
      for (const relay of all()) relay.endTurn();
    },
    holds: (request) => all().some((relay) => relay.holds(request)) && !all().some((relay) => relay.carries(request)),
    outage() {
      const problems = all().map((relay) => relay.problem());
      return problems.every(Boolean) ? problems.join("; ") : undefined;
    },
    areSlowed() {
      const working = all().filter((relay) => !relay.problem());
      return working.length > 0 && working.every(({ pace }) => pace.isSlowed());
    },
    leaveRoomForAnswers() {
      for (const { pace } of all()) pace.slowDown(SHARED_STEP);
    },
    switchTo(answer) {
      const old = urls();
      // A bunker that is met in public cannot send us into the private network.
      const to = relaysIn(answer).filter((url) => !isPrivate(url) || old.some(isPrivate));
      const added = to.filter((url) => !old.includes(url));
      if (to.length === 0) return;
      move = old.some((url) => !to.includes(url)) ? { to } : undefined;
      added.forEach(open);
      if (added.length > 0) options.onMove(union(to, old).slice(0, MAX_RELAYS));
    },
    close() {
      move = undefined;
      for (const relay of all()) relay.close();
    },
  };
}
