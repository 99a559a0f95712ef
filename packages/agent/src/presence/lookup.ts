import { type Network, newestFirst, RECORD, type Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, seconds, within } from "@didactyl/util";

export const PRESENCE = { kind: RECORD, d: "didactyl/presence" };
const PATIENCE_MS = 1500;
const DM_KINDS = [4, 1059];

/**
 * The newest presence record. It asks the relays themselves, since after a sleep the mirror may look current and not
 * be. Rejects while no relay is within reach.
 */
export async function lookUpPresence(
  { pubkey, transport, clock }: Network,
  store: Store,
): Promise<NostrEvent | undefined> {
  const filter = { authors: [pubkey], kinds: [RECORD], "#d": [PRESENCE.d] };
  const asking = transport.query([filter]);
  let report = await within(clock, PATIENCE_MS, asking);
  if (!report?.answered.length) {
    // A relay that serves DMs and withholds records must not leave the agent deaf.
    const probe = await transport.query([{ kinds: DM_KINDS, "#p": [pubkey], since: seconds(clock), limit: 1 }]);
    report = await within(clock, 0, asking);
    if (probe.answered.length === 0 && !report?.answered.length)
      throw new DidactylError("no_relay", "No relay answered.");
    // The first request may have failed only because the relay was just coming back.
    if (report?.answered.length === 0) report = await within(clock, PATIENCE_MS, transport.query([filter]));
  }
  return [...(report?.events ?? []), ...[store.peek(PRESENCE) ?? []].flat()].sort(newestFirst)[0];
}
