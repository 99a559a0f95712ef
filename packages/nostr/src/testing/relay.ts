import type { NostrEvent } from "@didactyl/signer-interface";
import type { Clock } from "@didactyl/util";
import type { Filter } from "../transport.ts";
import { eventTable } from "./events.ts";
import { type RelayFaults, type RelaySession, relaySession, type SessionHost } from "./session.ts";

/** A NIP-01 relay in memory. It checks no event's signature, so a test can plant forgeries. */
export interface MemoryRelay {
  readonly url: string;
  readonly faults: RelayFaults;
  /** Stores an event and passes it to subscribers, even if the relay is down or refusing. */
  put(event: NostrEvent): void;
  /** Newest first, whatever the faults. */
  find(filter?: Filter): NostrEvent[];
  /** Loses every event. */
  wipe(): void;
  dropConnections(): void;
  /** Hears of each new event. Returns a function that stops it. */
  onEvent(listener: (event: NostrEvent) => void): () => void;
}

/** The client's socket, as the relay sees it. */
export interface Peer {
  emit(type: "open" | "error" | "close"): void;
  deliver(text: string): void;
}

export interface Wire {
  send(text: string): void;
  close(): void;
}

export interface ListeningRelay {
  relay: MemoryRelay;
  connect(peer: Peer): Wire;
}

export function memoryRelay(url: string, initial: RelayFaults, clock: Clock): ListeningRelay {
  const table = eventTable();
  const listeners = new Set<(event: NostrEvent) => void>();
  const sessions = new Map<Peer, RelaySession>();
  let { down, seed = 1 } = initial;
  let connections = 0;

  const faults: RelayFaults = {
    ...initial,
    get down() {
      return down;
    },
    set down(value) {
      down = value;
      if (down) dropConnections();
    },
  };

  function random(): number {
    seed = (Math.imul(seed, 1_664_525) + 1_013_904_223) >>> 0;
    return seed / 2 ** 32;
  }
  const happens = (chance = 0): boolean => chance > 0 && random() < chance;

  function accept(event: NostrEvent): string | undefined {
    const reason = table.add(event);
    if (reason) return reason;
    for (const session of [...sessions.values()]) session.broadcast(event);
    for (const listener of [...listeners]) listener(event);
    return undefined;
  }

  function hangUp(peer: Peer): void {
    if (sessions.delete(peer)) queueMicrotask(() => peer.emit("close"));
  }

  function dropConnections(): void {
    for (const peer of [...sessions.keys()]) hangUp(peer);
  }

  function pass(peer: Peer, handle: (session: RelaySession) => void): void {
    const session = sessions.get(peer);
    if (!session || faults.silent) return;
    if (happens(faults.drop)) hangUp(peer);
    else handle(session);
  }

  const later = (run: () => void): void => void clock.after(random() * 1000, run);
  const host: SessionHost = { url, faults, happens, later, accept, find: table.find };

  function connect(peer: Peer): Wire {
    let closed = false;
    function send(frame: unknown[]): void {
      const arrive = (): void => pass(peer, () => peer.deliver(JSON.stringify(frame)));
      if (faults.delayMs) clock.after(faults.delayMs, arrive);
      else queueMicrotask(arrive);
    }
    queueMicrotask(() => {
      if (down) peer.emit("error");
      if (down || closed || faults.silent) return;
      sessions.set(peer, relaySession(host, `challenge-${++connections}`, send));
      peer.emit("open");
    });
    return {
      send: (text) => queueMicrotask(() => pass(peer, (session) => session.receive(text))),
      close() {
        closed = true;
        queueMicrotask(() => hangUp(peer));
      },
    };
  }

  const relay: MemoryRelay = {
    url,
    faults,
    dropConnections,
    put: (event) => void accept(event),
    find: table.find,
    wipe: table.clear,
    onEvent(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
  return { relay, connect };
}
