import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, onAbort, type WebSocketLike } from "@didactyl/util";
import { normalizeURL } from "nostr-tools/utils";
import { type Borrower, borrowFrom } from "./relay/borrow.ts";
import { type AdapterOptions, createTransport } from "./relay/pool.ts";
import type { Filter, Transport } from "./transport.ts";

export type { AdapterOptions };

/** A `SimplePool` or an `AbstractSimplePool`, from any copy of nostr-tools. */
export interface NostrToolsPool {
  ensureRelay(url: string, params?: { connectionTimeout?: number }): Promise<unknown>;
  maxWaitForConnection?: number;
  allowConnectingToRelay?(url: string, operation: ["read", Filter[]] | ["write", NostrEvent]): boolean;
}

/**
 * What is used of its `AbstractRelay`. The first three are private there. No public member tells of a lost connection
 * while the pool reconnects, or lets a second key sign in.
 */
interface Relay {
  ws?: WebSocketLike & { removeEventListener: WebSocketLike["addEventListener"] };
  challenge?: string;
  reconnectAttempts?: number;
  connected: boolean;
  ongoingOperations?: number;
  idleSince?: number;
  scheduleIdleClose?(): void;
}

type Pool = NostrToolsPool & { relays: Map<string, Relay> };

const CONNECTING = 0;
const OPEN = 1;
const HANDSHAKE_MS = 10_000;
const NOT_ALLOWED = "blocked: the app's allowConnectingToRelay does not allow it";
/** When each socket was first seen in its handshake. */
const connectingSince = new WeakMap<object, number>();
const ignore = (): void => {};

/**
 * A transport over the connections of your own nostr-tools pool. `urls` are its own relays, as for `relayPool`. Closing
 * it leaves the pool open.
 *
 * @example
 * const pool = new SimplePool();
 * const transport = nostrToolsTransport(pool, ["wss://relay.example.com"]);
 */
export function nostrToolsTransport(pool: NostrToolsPool, urls: string[], options: AdapterOptions = {}): Transport {
  if (!isPool(pool)) {
    throw new DidactylError("bad_option", "Pass a SimplePool of nostr-tools 2, and then the relays' URLs.");
  }
  const dial = borrowFrom((url, borrower) => lend(pool, normalizeURL(url), borrower));
  return createTransport(urls, dial, options);
}

function isPool(pool: NostrToolsPool | undefined): pool is Pool {
  return typeof pool?.ensureRelay === "function" && "relays" in pool && pool.relays instanceof Map;
}

async function connect(pool: Pool, url: string): Promise<Relay> {
  if (pool.allowConnectingToRelay?.(url, ["read", []]) === false) throw new Error(NOT_ALLOWED);
  endStalledHandshake(pool, url);
  // If `ensureRelay` failed now, the pool would forget a relay that goes on reconnecting, and then open a second one.
  if (pool.relays.get(url)?.reconnectAttempts) throw new Error("the app's pool is waiting to reconnect");
  const connecting = pool.ensureRelay(url, { connectionTimeout: pool.maxWaitForConnection ?? 3000 });
  // When the pool gives up on a handshake it removes its listener, and `ws` would then throw an uncaught exception.
  pool.relays.get(url)?.ws?.addEventListener("error", ignore);
  return (await connecting) as Relay;
}

/** The pool sets no time limit when it reconnects, and would wait for a stalled handshake for ever. */
function endStalledHandshake(pool: Pool, url: string): void {
  const ws = pool.relays.get(url)?.ws;
  if (ws?.readyState !== CONNECTING) return;
  const since = connectingSince.get(ws) ?? Date.now();
  connectingSince.set(ws, since);
  if (Date.now() - since > Math.max(HANDSHAKE_MS, pool.maxWaitForConnection ?? 0)) ws.close();
}

async function lend(pool: Pool, url: string, { onOpen, onFrame, onEnd, released }: Borrower): Promise<void> {
  const relay = await connect(pool, url);
  const { ws } = relay;
  if (!ws) throw new Error("this version of nostr-tools does not show its socket");
  const giveBack = keepOpen(relay);
  if (released.aborted) return giveBack();
  const onMessage = (event: { data?: unknown }): void => onFrame(event.data);
  const onClose = (): void => onEnd("the connection closed");
  ws.addEventListener("message", onMessage);
  ws.addEventListener("close", onClose);
  onAbort(released, () => {
    ws.removeEventListener("message", onMessage);
    ws.removeEventListener("close", onClose);
    giveBack();
  });
  if (ws.readyState !== OPEN) return onClose();

  onOpen({
    challenge: relay.challenge,
    drop: () => (ws.terminate ? ws.terminate() : ws.close()),
    send(frame) {
      const refusal = refusalByApp(pool, url, frame);
      if (refusal) queueMicrotask(() => onFrame(refusal));
      else if (ws.readyState === OPEN) ws.send(JSON.stringify(frame));
    },
  });
}

/** Counts as one of the relay's operations, so that the pool does not close it as idle. Returns what ends that. */
function keepOpen(relay: Relay): () => void {
  relay.ongoingOperations = (relay.ongoingOperations ?? 0) + 1;
  relay.idleSince = undefined;
  return () => {
    relay.ongoingOperations = (relay.ongoingOperations ?? 1) - 1;
    // Closing a lost relay once more would remove its successor from the pool.
    if (relay.ongoingOperations > 0 || !relay.connected) return;
    relay.idleSince = Date.now();
    relay.scheduleIdleClose?.();
  };
}

/** The frame with which a relay would refuse this one, if the app's own rule forbids sending it. */
function refusalByApp(pool: Pool, url: string, [verb, first, ...filters]: unknown[]): unknown[] | undefined {
  if (verb === "REQ" && pool.allowConnectingToRelay?.(url, ["read", filters as Filter[]]) === false) {
    return ["CLOSED", first, NOT_ALLOWED];
  }
  const event = first as NostrEvent;
  if (verb === "EVENT" && pool.allowConnectingToRelay?.(url, ["write", event]) === false) {
    return ["OK", event.id, false, NOT_ALLOWED];
  }
  return undefined;
}
