import type { NostrEvent } from "@didactyl/signer-interface";
import { isPrivateHost } from "@didactyl/util";
import { ownRelayUrls, relayUrls } from "../address.ts";
import { LEGACY_DM } from "../dm/envelope.ts";
import { listedRelays } from "../store/own-relays.ts";
import { STATE_KINDS } from "../store/sync.ts";
import type { Failure, Filter, Report, Transport } from "../transport.ts";

/** All of one key's events that its relays hold. A relay that broke off is in `failed`, and what it sent is kept. */
export interface Survey extends Report {
  events: NostrEvent[];
  /** The ids that each relay showed. */
  held: Map<string, Set<string>>;
  /** The relays that answered, but would not show the key's DMs. */
  withheld: Failure[];
  /** The relays that the key's newest lists name. */
  listed: string[];
}

/**
 * Fetches all of a key's events: from the relays of an open transport, and from those that the key's relay lists name,
 * which are added to the transport. The lists may be found on the way or be among the `known` events.
 *
 * If the transport has no relays, listed private addresses are skipped: they name the built-in relay of a daemon that
 * is not running.
 *
 * @example
 * const { events, failed } = await surveyRelays(transport, pubkey, await mirroredEvents(storage));
 */
export async function surveyRelays(transport: Transport, pubkey: string, known: NostrEvent[] = []): Promise<Survey> {
  const given = ownRelayUrls(transport);
  const found = new Map<string, NostrEvent>();
  const held = new Map<string, Set<string>>();
  const report: Report = { answered: [], failed: [] };
  const withheld: Failure[] = [];
  const listed = (): string[] =>
    listedRelays([...known, ...found.values()]).filter(
      (url) => given.length > 0 || !isPrivateHost(new URL(url).hostname),
    );

  async function read(relay: string): Promise<void> {
    const ask = (...filters: Filter[]) => transport.query(filters, { relays: [relay], page: true });
    // DMs are asked for first and alone. Only then does strfry ask us to sign in, rather than quietly leave them out.
    const dms = await ask({ authors: [pubkey], kinds: [LEGACY_DM] });
    // The state is asked for on its own too: a filter with kinds can be split where one second overflows a page.
    const { events, answered, failed } = await ask({ authors: [pubkey] }, { authors: [pubkey], kinds: STATE_KINDS });
    const shown = [...dms.events, ...events];
    for (const event of shown) found.set(event.id, event);
    held.set(relay, new Set(shown.map(({ id }) => id)));
    if (answered.length > 0) withheld.push(...dms.failed);
    report.answered.push(...answered);
    report.failed.push(...failed);
  }

  for (;;) {
    const next = relayUrls([...given, ...listed()]).filter((relay) => !held.has(relay));
    if (next.length === 0) return { ...report, events: [...found.values()], held, withheld, listed: listed() };
    transport.setRelays([...held.keys(), ...next]);
    await Promise.all(next.map(read));
  }
}
