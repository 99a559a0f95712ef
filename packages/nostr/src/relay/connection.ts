import { backoff } from "@didactyl/util";
import type { RelayStatus } from "../transport.ts";
import { type Link, type LinkOptions, openLink } from "./link.ts";

/** A connection that lasted this long was healthy, so the back-off starts over. */
const HEALTHY_MS = 10_000;
/** Quick drops are forgiven this many times in a row before they count toward the back-off. */
const FORGIVEN_DROPS = 3;

export interface ConnectionOptions extends Pick<LinkOptions, "url" | "WebSocket" | "clock" | "signer" | "eagerAuth"> {
  onStatus(status: RelayStatus): void;
}

/** Keeps one relay connected, for as long as it takes. */
export interface Connection {
  readonly url: string;
  status(): RelayStatus;
  /** The open link, once an attempt that is under way has ended. Undefined while the relay is down. */
  link(): Promise<Link | undefined>;
  /** Calls `listener` with the link now if it is open, and after each reconnect and each sign-in. */
  onReady(listener: (link: Link) => void): () => void;
  /** Records why a request failed, for `status`. */
  report(reason: string): void;
  /** The relay left its last request unanswered, so nobody waits for it until it answers one. */
  lagging: boolean;
  close(): void;
}

export function superviseRelay({ onStatus, ...options }: ConnectionOptions): Connection {
  const { url, clock } = options;
  const listeners = new Set<(link: Link) => void>();
  let status: RelayStatus = { url, state: "connecting" };
  let current: Link | undefined;
  let attempt: Promise<Link | undefined>;
  let failures = 0;
  let drops = 0;
  let closed = false;
  let cancelRetry = (): void => {};

  function update(change: Partial<RelayStatus>): void {
    const next = { ...status, ...change };
    if (closed || (next.state === status.state && next.reason === status.reason)) return;
    status = next;
    onStatus(status);
  }

  function connect(): void {
    attempt = new Promise((resolve) => {
      let openedAt: number | undefined;
      const announce = (): void => {
        for (const listener of [...listeners]) listener(link);
      };
      const link: Link = openLink({
        ...options,
        onOpen() {
          openedAt = clock.now();
          failures = 0;
          connection.lagging = false;
          resolve(link);
          update({ state: "connected" });
          announce();
        },
        onAuthenticated: announce,
        onTrouble: (reason) => update({ reason }),
        onEnd(reason) {
          resolve(undefined);
          attempt = Promise.resolve(undefined);
          update({ state: "down", reason });
          if (closed) return;
          if (openedAt !== undefined) drops = clock.now() - openedAt < HEALTHY_MS ? drops + 1 : 0;
          cancelRetry = clock.after(backoff(Math.max(failures++, drops - FORGIVEN_DROPS)), connect);
        },
      });
      current = link;
    });
  }

  const connection: Connection = {
    url,
    lagging: false,
    status: () => status,
    link: () => (status.state === "down" ? Promise.resolve(undefined) : attempt),
    onReady(listener) {
      listeners.add(listener);
      if (current && status.state === "connected") listener(current);
      return () => listeners.delete(listener);
    },
    report: (reason) => update({ reason }),
    close() {
      closed = true;
      cancelRetry();
      current?.end("closed by us");
    },
  };
  connect();
  return connection;
}
