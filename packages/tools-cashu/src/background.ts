import type { Host } from "@didactyl/nostr";
import { DAY, DidactylError, seconds, timerSlot } from "@didactyl/util";
import { KIND, PENDING, STORAGE_NAME } from "./constants.ts";
import type { Wallet } from "./wallet.ts";

const FIRST_ROUND_MS = 1000;
const ROUND_MS = 30_000;
const NUTZAP_ROUND_MS = 10 * 60_000;
const NUTZAP_LOOK_BACK = 30 * DAY;

/**
 * Starts a timer that finishes interrupted operations, collects paid invoices and redeems nutzaps. The wallet's code is
 * loaded only if there is such work. Returns a function that stops the timer.
 */
export function startBackgroundWork(host: Host, wallet: () => Promise<Wallet>): () => void {
  const { clock } = host;
  const storage = host.storage(STORAGE_NAME);
  const timer = timerSlot(clock);
  let nutzapsDue = 0;
  let lastWarning = "";
  let stopped = false;

  async function work(): Promise<void> {
    const open = await Promise.all(Object.values(PENDING).map((folder) => storage.list(folder, { limit: 1 })));
    if (open.flat().length > 0) await (await wallet()).catchUp();
    if (clock.now() < nutzapsDue || host.settings().mints.length === 0) return;
    nutzapsDue = clock.now() + NUTZAP_ROUND_MS;
    if (await host.store.read({ kind: KIND.nutzapInfo }, { anyRelay: true })) {
      await (await wallet()).redeem(seconds(clock) - NUTZAP_LOOK_BACK);
    }
  }

  async function round(): Promise<void> {
    try {
      if (host.isActive() && (host.settings().mints.length > 0 || host.walletConnect?.())) await work();
      lastWarning = "";
    } catch (error) {
      const message = error instanceof DidactylError ? error.message : "The wallet could not catch up. It will retry.";
      if (message !== lastWarning && !stopped) host.warn("wallet", message);
      lastWarning = message;
    }
    if (!stopped) timer.set(ROUND_MS, round);
  }

  timer.set(FIRST_ROUND_MS, round);
  return () => {
    stopped = true;
    timer.clear();
  };
}
