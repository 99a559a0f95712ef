import type { NostrEvent } from "@didactyl/signer-interface";
import { type Clock, createListeners } from "@didactyl/util";
import type { Filter } from "../transport.ts";
import { createEventTable } from "./events.ts";
import { createLimits, type WriteCounts } from "./limits.ts";
import { createRelaySession, type RelayFaults, type RelaySession, type SessionHost } from "./session.ts";

/** A NIP-01 relay in memory. It checks no event's signature, so a test can plant forgeries. */
export interface MemoryRelay {
  readonly url: string;
  readonly faults: RelayFaults;
  /** What clients have sent it, and how often `faults.writeLimit` has refused or banned. */
  readonly writes: WriteCounts;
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
export interface ClientEnd {
  emit(type: "open" | "error" | "close"): void;
  deliver(text: string): void;
}

/** The relay's end of a connection, as the client's socket sees it. */
export interface RelayEnd {
  send(text: string): void;
  close(): void;
}

export interface ListeningRelay {
  relay: MemoryRelay;
  connect(client: ClientEnd): RelayEnd;
}

export function createMemoryRelay(url: string, initial: RelayFaults, clock: Clock): ListeningRelay {
  const table = createEventTable();
  const accepted = createListeners<[NostrEvent]>();
  const sessions = new Map<ClientEnd, RelaySession>();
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
    accepted.emit(event);
    return undefined;
  }

  function disconnect(client: ClientEnd): void {
    if (sessions.delete(client)) queueMicrotask(() => client.emit("close"));
  }

  function dropConnections(): void {
    for (const client of [...sessions.keys()]) disconnect(client);
  }

  function pass(client: ClientEnd, handle: (session: RelaySession) => void): void {
    const session = sessions.get(client);
    if (!session || faults.silent) return;
    if (happens(faults.drop)) disconnect(client);
    else handle(session);
  }

  const later = (run: () => void): void => void clock.after(random() * 1000, run);
  const { counts, checkLimits } = createLimits(faults, clock);
  const host: SessionHost = { checkLimits, url, faults, happens, later, accept, find: table.find };

  function connect(client: ClientEnd): RelayEnd {
    let closed = false;
    function send(frame: unknown[]): void {
      const arrive = (): void => pass(client, () => client.deliver(JSON.stringify(frame)));
      if (faults.delayMs) clock.after(faults.delayMs, arrive);
      else queueMicrotask(arrive);
    }
    queueMicrotask(() => {
      if (down) client.emit("error");
      if (down || closed || faults.silent) return;
      sessions.set(client, createRelaySession(host, `challenge-${++connections}`, send));
      client.emit("open");
    });
    return {
      send: (text) => queueMicrotask(() => pass(client, (session) => session.receive(text))),
      close() {
        closed = true;
        queueMicrotask(() => disconnect(client));
      },
    };
  }

  const relay: MemoryRelay = {
    url,
    faults,
    writes: counts,
    dropConnections,
    put: (event) => void accept(event),
    find: table.find,
    wipe: table.clear,
    onEvent: accepted.add,
  };
  return { relay, connect };
}
