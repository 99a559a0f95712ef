import type { Network } from "@didactyl/nostr";
import { keySigner } from "@didactyl/signer-interface/key";
import { seconds, within } from "@didactyl/util";
import { randomBytes } from "@noble/hashes/utils.js";

/** An ephemeral kind (NIP-01), which relays do not store. */
const PROBE = 21059;
/** Other messages wait for the outcome, and a relay's queue may be paused. */
const PATIENCE_MS = 3000;
const ABOUT_DATE = /created.at|creation date|timestamp|future|too (old|early|late|far|much)/i;

/** Whether no relay takes an event that is dated now, and one says that the date is why. It costs each relay one write. */
export async function doRelaysRefuseOurDate({ transport, clock, curve, stopping }: Network): Promise<boolean> {
  // A throwaway key, so that a remote signer needs no permission for this kind.
  const signer = keySigner(randomBytes(32), { curve });
  const event = await signer.signEvent({ kind: PROBE, created_at: seconds(clock), tags: [], content: "" });
  const report = await within(clock, PATIENCE_MS, transport.publish(event, { signal: stopping }));
  return report?.answered.length === 0 && report.failed.some(({ reason }) => ABOUT_DATE.test(reason));
}
