import type { Host } from "@didactyl/nostr";
import { DAY, DidactylError, seconds } from "@didactyl/util";
import { CORNER, KIND, OPEN } from "./names.ts";
import type { Wallet } from "./wallet.ts";

const FIRST_ROUND_MS = 1000;
const ROUND_MS = 30_000;
const NUTZAP_ROUND_MS = 10 * 60_000;
const NUTZAP_LOOK_BACK = 30 * DAY;

/** Finishes what no call is waiting for. It loads the wallet only if there is work. Returns a function that stops it. */
export function startChores(host: Host, wallet: () => Promise<Wallet>): () => void {
  const { clock } = host;
  const storage = host.storage(CORNER);
  let nutzapsDue = 0;
  let lastTrouble = "";
  let stopped = false;

  async function work(): Promise<void> {
    const open = await Promise.all(Object.values(OPEN).map((folder) => storage.list(folder, { limit: 1 })));
    if (open.flat().length > 0) await (await wallet()).catchUp();
    if (clock.now() < nutzapsDue) return;
    nutzapsDue = clock.now() + NUTZAP_ROUND_MS;
    if (await host.store.read({ kind: KIND.nutzapInfo }, { anyRelay: true })) {
      await (await wallet()).redeem(seconds(clock) - NUTZAP_LOOK_BACK);
    }
  }

  async function round(): Promise<void> {
    try {
      if (host.isActive() && host.settings().mints.length > 0) await work();
      lastTrouble = "";
    } catch (error) {
      const trouble = error instanceof DidactylError ? error.message : "The wallet could not catch up. It will retry.";
      if (trouble !== lastTrouble && !stopped) host.warn("wallet", trouble);
      lastTrouble = trouble;
    }
    if (!stopped) cancel = clock.after(ROUND_MS, round);
  }

  let cancel = clock.after(FIRST_ROUND_MS, round);
  return () => {
    stopped = true;
    cancel();
  };
}
