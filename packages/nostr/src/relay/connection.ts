import { backoff, createListeners, elapsed, timerSlot } from "@didactyl/util";
import type { RelayStatus } from "../transport.ts";
import { type Link, type LinkOptions, openLink } from "./link.ts";

/** A connection that ends sooner than this after opening counts as a quick drop. */
const HEALTHY_MS = 10_000;
/** This many quick drops in a row are retried promptly. Each further one lengthens the wait. */
const FORGIVEN_DROPS = 3;

export interface ConnectionOptions extends Pick<LinkOptions, "url" | "dial" | "clock" | "signer" | "eagerAuth"> {
  onStatus(status: RelayStatus): void;
}

/** Keeps one relay connected: whenever its link ends, opens a new one after a back-off, until it is closed. */
export interface Connection {
  readonly url: string;
  status(): RelayStatus;
  /** The open link, once an attempt that is under way has ended. Undefined while the relay is down. */
  link(): Promise<Link | undefined>;
  /** Calls `listener` with the link now if it is open, and after each reconnect and each sign-in. */
  onReady(listener: (link: Link) => void): () => void;
  /** Records why a request failed, for `status`. */
  report(reason: string): void;
  /** Records that the relay refuses a subscription to DMs, or with no `reason` that it no longer does. */
  reportWithheld(subscription: object, reason?: string): void;
  /** Connects anew if the relay has refused to sign us in. */
  retrySignIn(): void;
  /**
   * Set when the relay was too slow for a request. Until it answers one promptly, callers do not wait for it once
   * another relay has answered.
   */
  lagging: boolean;
  close(): void;
}

export function openConnection({ onStatus, ...options }: ConnectionOptions): Connection {
  const { url, clock } = options;
  const ready = createListeners<[Link]>();
  let status: RelayStatus = { url, state: "connecting" };
  let current: Link | undefined;
  let attempt: Promise<Link | undefined>;
  let failures = 0;
  let drops = 0;
  let closed = false;
  const withheld = new Map<object, string>();
  const retry = timerSlot(clock);

  function update(change: Partial<RelayStatus>): void {
    const next = { ...status, ...change };
    if (closed || JSON.stringify(next) === JSON.stringify(status)) return;
    status = next;
    onStatus(status);
  }

  function connect(): void {
    attempt = new Promise((resolve) => {
      let openedAt: number | undefined;

      const link: Link = openLink({
        ...options,
        onOpen() {
          openedAt = elapsed(clock);
          failures = 0;
          connection.lagging = false;
          resolve(link);
          update({ state: "connected" });
          ready.emit(link);
        },
        onAuthenticated: () => ready.emit(link),
        onTrouble: (reason) => update({ reason }),
        onEnd(reason) {
          resolve(undefined);
          attempt = Promise.resolve(undefined);
          update({ state: "down", reason });
          if (closed) return;
          if (openedAt !== undefined) drops = elapsed(clock) - openedAt < HEALTHY_MS ? drops + 1 : 0;
          retry.set(backoff(Math.max(failures++, drops - FORGIVEN_DROPS)), connect);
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
      const stopListening = ready.add(listener);
      if (current && status.state === "connected") listener(current);
      return stopListening;
    },
    report: (reason) => update({ reason }),
    reportWithheld(subscription, reason) {
      if (reason) withheld.set(subscription, reason);
      else if (!withheld.delete(subscription)) return;
      update({ withholdsDms: [...withheld.values()][0] });
    },
    retrySignIn: () => void (current?.signInFault() && current.end("signing in again")),
    close() {
      closed = true;
      retry.clear();
      current?.end("closed by us");
    },
  };
  connect();
  return connection;
}
