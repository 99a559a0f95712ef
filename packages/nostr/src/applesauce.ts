// biome-ignore-all lint/complexity/useLiteralKeys: brackets reach two protected members, and keep their types checked.
import { DidactylError, onAbort } from "@didactyl/util";
import type { Relay, RelayPool } from "applesauce-relay";
import { type Borrower, borrowFrom } from "./relay/borrow.ts";
import { type AdapterOptions, createTransport } from "./relay/pool.ts";
import type { Transport } from "./transport.ts";

export type { AdapterOptions };

/** Relays whose dead socket is still closing. applesauce would take its close for that of the next one. */
const closing = new WeakSet<Relay>();

/**
 * A transport over the connections of your own applesauce pool. `urls` are its own relays, as for `relayPool`. Closing
 * it leaves the pool open.
 *
 * @example
 * const pool = new RelayPool();
 * const transport = applesauceTransport(pool, ["wss://relay.example.com"]);
 */
export function applesauceTransport(
  pool: Pick<RelayPool, "relay">,
  urls: string[],
  options: AdapterOptions = {},
): Transport {
  if (typeof pool?.relay !== "function") {
    throw new DidactylError("bad_option", "Pass a RelayPool of applesauce-relay 6, and then the relays' URLs.");
  }
  const dial = borrowFrom((url, borrower) => lend(pool.relay(url), borrower));
  return createTransport(urls, dial, options);
}

function lend(relay: Relay, { onOpen, onFrame, onEnd, released }: Borrower): void {
  if (closing.has(relay)) throw new Error("stopped answering");
  const onClose = (): void => onEnd("the connection closed");
  let state: "waiting" | "connecting" | "open" = "waiting";

  function keep(subscription: { unsubscribe(): void }): void {
    if (released.aborted) subscription.unsubscribe();
    else onAbort(released, () => subscription.unsubscribe());
  }

  function connect(): void {
    state = "connecting";
    // The socket is open for as long as anyone subscribes to it. The public `message$` repeats and misses frames.
    const error = (): void => (state === "open" ? onClose() : onEnd("could not connect"));
    keep(relay["socket"].subscribe({ next: onFrame, error, complete: onClose }));
    keep(relay.connected$.subscribe((connected) => (connected ? open() : state === "open" && onClose())));
  }

  function open(): void {
    if (state === "open" || released.aborted) return;
    state = "open";
    // This notes challenges and notices for the app, and lets the connection linger after we are done.
    keep(relay["watchTower"].subscribe());
    onOpen({ challenge: relay.challenge, send: (frame) => relay.send(frame), drop: () => drop(relay) });
  }

  // After a failure the pool is not ready for a while, and would miss the challenge of a connection made meanwhile.
  keep(relay.ready$.subscribe({ next: (ready) => ready && state === "waiting" && connect(), complete: onClose }));
}

/** Closes the socket as the pool's own `onUnresponsive: () => "close"` does. `relay.close()` would be for good. */
function drop(relay: Relay): void {
  if (!relay.connected) return;
  closing.add(relay);
  const closed = relay.close$.subscribe(() => {
    closing.delete(relay);
    closed.unsubscribe();
  });
  relay["socket"].complete();
}
