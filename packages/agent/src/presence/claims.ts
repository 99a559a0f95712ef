// The record `didactyl/presence`, which names the runtime that is active. It does not go through the store or the
// outbox: only what relays hold counts, and a claim that a dead process left unsent must never arrive later.
import {
  isSignerAway,
  MAX_CLOCK_SKEW,
  type Network,
  newestFirst,
  RECORD,
  type Records,
  type Report,
  type Store,
} from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, parseJson, seconds, within } from "@didactyl/util";
import * as z from "zod";

export const PRESENCE = { kind: RECORD, d: "didactyl/presence" };
const PATIENCE_MS = 1500;
const DM_KINDS = [4, 1059];

const claimSchema = z.object({
  /** 1: its runtime renews it every 25 s and answers no questions. 2: the reverse. */
  version: z.int(),
  /** One home or browser. */
  runtime: z.string(),
  /** One start of it. */
  instance: z.string(),
  name: z.string(),
  at: z.number(),
  released: z.boolean().optional(),
  /** The name of the runtime that was told to stand by for this one. */
  from: z.string().optional(),
  /** In milliseconds: nothing that fell due before this is still to be fired. */
  firedUntil: z.number().optional(),
});
export type Claim = z.output<typeof claimSchema>;

export interface Claims {
  /** The newest version that a relay is known to have held. */
  newest(): NostrEvent | undefined;
  /** Takes in a version that a relay has shown. True if it is now the newest. */
  note(event: NostrEvent): boolean;
  /** Asks the relays, since after a sleep a subscription may look alive and not be. Rejects if none is within reach. */
  lookUp(): Promise<void>;
  /** Undefined for a record that cannot be read. */
  read(event: NostrEvent | undefined): Promise<Claim | undefined>;
  /** Signs the version that follows the newest, whatever the clock says. */
  sign(claim: Claim): Promise<NostrEvent>;
  /** Waits out a write limit, unless the claim is a release. Takes the last one back if it is still waiting. */
  publish(event: NostrEvent, isRelease?: boolean): Promise<Report>;
  withdraw(): void;
}

export function createClaims(network: Network, store: Store, records: Records): Claims {
  const { pubkey, signer, transport, clock, stopping } = network;
  const filter = { authors: [pubkey], kinds: [RECORD], "#d": [PRESENCE.d] };
  let newest: NostrEvent | undefined;
  let lastRead: { id: string; claim: Claim | undefined } | undefined;
  let sending = new AbortController();

  function note(event: NostrEvent): boolean {
    if (newest && newestFirst(event, newest) >= 0) return false;
    newest = event;
    return true;
  }

  return {
    note,
    newest: () => newest,
    async lookUp() {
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
      report?.events.forEach(note);
      // The relay with the newest may be down now. A copy from the future may be one that no relay ever took.
      const copy = store.peek(PRESENCE);
      if (copy && copy.created_at <= seconds(clock) + MAX_CLOCK_SKEW) note(copy);
    },
    async read(event) {
      if (!event || event.id === lastRead?.id) return event && lastRead?.claim;
      const text = await records.decrypt(event).catch((error) => (isSignerAway(error) ? Promise.reject(error) : ""));
      lastRead = { id: event.id, claim: claimSchema.safeParse(parseJson(text)).data };
      return lastRead.claim;
    },
    async sign(claim) {
      const created_at = Math.max(seconds(clock), (newest?.created_at ?? 0) + 1);
      const content = await records.encrypt(JSON.stringify(claim));
      return signer.signEvent({ kind: RECORD, created_at, tags: [["d", PRESENCE.d]], content }, stopping);
    },
    publish(event, isRelease) {
      sending.abort();
      sending = new AbortController();
      const how = isRelease ? { priority: "immediate" as const } : { priority: "urgent" as const, onDelay() {} };
      return transport.publish(event, { ...how, signal: sending.signal });
    },
    withdraw: () => sending.abort(),
  };
}
