// An app's own pool in each library, behind one shape, and the adapter over it.
import { applesauceTransport } from "@didactyl/nostr/applesauce";
import { nostrToolsTransport } from "@didactyl/nostr/nostr-tools";
import { RelayPool } from "applesauce-relay";
import { SimplePool, useWebSocketImplementation as setWebSocket } from "nostr-tools/pool";
import { onTestFinished, vi } from "vitest";

function nostrTools(WebSocket, options) {
  setWebSocket(WebSocket);
  const pool = new SimplePool(options);
  return {
    pool,
    transport: (urls, more) => nostrToolsTransport(pool, urls, more),
    listen: (url, onevent) => pool.subscribe([url], { kinds: [1] }, { onevent }),
    publish: (url, event) => Promise.all(pool.publish([url], event)),
    signIn: async (url, signer) => (await pool.ensureRelay(url)).auth((draft) => signer.signEvent(draft)),
    close: () => pool.destroy(),
  };
}

function applesauce(WebSocket) {
  const pool = new RelayPool({ WebSocket });
  return {
    pool,
    transport: (urls, more) => applesauceTransport(pool, urls, more),
    listen: (url, next) => pool.subscription([url], { kinds: [1] }).subscribe(next),
    publish: (url, event) => pool.publish([url], event),
    signIn: (url, signer) => pool.relay(url).authenticate(signer),
    close() {
      for (const relay of [...pool.relays.values()]) pool.remove(relay);
    },
  };
}

export const pools = {
  "nostr-tools": nostrTools,
  "nostr-tools that reconnects and pings": (WebSocket) =>
    nostrTools(WebSocket, { enableReconnect: true, enablePing: true }),
  applesauce,
};

/** The libraries use the global timers. Fakes them for this test, and returns what advances them. */
export function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  return (ms) => vi.advanceTimersByTimeAsync(ms);
}
