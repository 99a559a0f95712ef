// What the tests of mints, wallets and paid providers share.
import { parseJson } from "@didactyl/util";
import { onTestFailed, onTestFinished, vi } from "vitest";
import { connectDaemon } from "../../apps/daemon/src/control/connect.ts";
import { locateHome } from "../../apps/daemon/src/home/home.ts";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { Keys } from "../../apps/daemon/test/outside-client.ts";

export const until = (check) => vi.waitFor(check, { timeout: 120_000, interval: 500 });
export const now = () => Math.floor(Date.now() / 1000);

export function forTest(peer) {
  onTestFailed(() => peer.log && console.error(peer.log().slice(-3000)));
  onTestFinished(() => peer.stop());
  return peer;
}

/** A daemon that can be killed and started again, in its home or in a new one. */
export async function daemonWith(config, keys = Keys.generate()) {
  const home = makeHome({ lookup_relays: [], ...config });
  let daemon = null;
  let agent = null;
  const runs = [];
  onTestFailed(() => console.error(d.log().slice(-4000)));
  const d = {
    keys,
    async start() {
      daemon = await home.start({ DIDACTYL_NSEC: keys.secretKey.toBech32() }, 60_000);
      runs.push(daemon);
      const connected = await connectDaemon(locateHome({ home: home.folder }));
      onTestFinished(() => connected.stop());
      agent = connected;
      // Calls that were cut off are taken up again.
      await until(() => {
        if (agent.status().runs > 0) throw new Error("A run is still under way.");
      });
      return d;
    },
    stop: (signal) => Promise.all([daemon.stop(signal), agent.stop()]),
    call: (tool, input = {}) => agent.call(tool, input),
    ask: async (text) => (await agent.ask(text)).text,
    configure: (change) => agent.configure(change),
    /** The ecash, once nothing is unfinished. */
    sats: () =>
      until(async () => {
        const balance = await d.call("cashu_wallet_balance");
        if (!balance.success || balance.unfinished || balance.incomplete) throw new Error(JSON.stringify(balance));
        return balance.sats;
      }),
    async topUp(amount) {
      const { quote } = await d.call("cashu_wallet_mint_quote", { amount });
      await until(async () => {
        const found = await d.call("cashu_wallet_mint_check", { quote });
        if (found.invoices?.[0].state !== "done") throw new Error(JSON.stringify(found));
      });
    },
    log: () => runs.flatMap(({ events }) => events().map(({ message }) => message)).join("\n"),
  };
  return d.start();
}

/** A JSON request that must succeed. */
export async function api(method, url, body, headers = {}) {
  const init = { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: HTTP ${response.status} ${text}`);
  return parseJson(text);
}
