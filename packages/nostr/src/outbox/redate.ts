// What to send to a relay that refuses a DM for its date. Some take no backdated gift wraps, and none takes what a
// wrong clock has dated far ahead.

import type { NostrEvent } from "@didactyl/signer-interface";
import { MINUTE, seconds } from "@didactyl/util";
import { LEGACY_DM, wrapSeal } from "../dm/envelope.ts";
import { tagValue } from "../events.ts";
import type { Runtime } from "../runtime.ts";
import type { Row } from "./parcel.ts";

const isDatedNow = ({ clock }: Runtime, event: NostrEvent): boolean =>
  Math.abs(event.created_at - seconds(clock)) < MINUTE;

/** The same seal in a wrap dated now. Readers go by the rumor's id, so one who gets both wraps sees one message. */
export async function freshWrap(runtime: Runtime, wrap: NostrEvent, seal: NostrEvent): Promise<NostrEvent> {
  if (isDatedNow(runtime, wrap)) return wrap;
  return wrapSeal(runtime, seal, tagValue(wrap, "p") ?? "", seconds(runtime.clock));
}

/**
 * A kind 4 that someone waits for, signed again with today's date. That gives it a new id, so it is undefined unless
 * `relays` all confirm that they lack the old one.
 */
export async function signedAgain(runtime: Runtime, row: Row, relays: string[]): Promise<NostrEvent[] | undefined> {
  const { signer, transport, clock, stopping } = runtime;
  const [first] = row.events;
  if (!row.insist || first?.kind !== LEGACY_DM || isDatedNow(runtime, first)) return undefined;
  const { events, failed } = await transport.query([{ ids: [first.id] }], { relays, patient: true });
  if (events.length + failed.length > 0) return undefined;
  const now = seconds(clock);
  return Promise.all(
    row.events.map(({ kind, tags, content }, index) =>
      signer.signEvent({ kind, tags, content, created_at: now + index }, stopping),
    ),
  );
}
