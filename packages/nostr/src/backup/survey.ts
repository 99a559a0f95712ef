import type { NostrEvent } from "@didactyl/signer-interface";
import { isPrivateHost } from "@didactyl/util";
import { ownRelayUrls, relayUrls } from "../address.ts";
import { listedRelays } from "../store/own-relays.ts";
import { STATE_KINDS } from "../store/sync.ts";
import type { Report, Transport } from "../transport.ts";

/** All of one key's events that its relays hold. A relay that broke off is in `failed`, and what it sent is kept. */
export interface Survey extends Report {
  events: NostrEvent[];
  /** The ids that each relay showed. */
  held: Map<string, Set<string>>;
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
  const listed = (): string[] =>
    listedRelays([...known, ...found.values()]).filter(
      (url) => given.length > 0 || !isPrivateHost(new URL(url).hostname),
    );

  async function read(relay: string): Promise<void> {
    // The state is asked for on its own too: a filter with kinds can be split where one second overflows a page.
    const filters = [{ authors: [pubkey] }, { authors: [pubkey], kinds: STATE_KINDS }];
    const { events, answered, failed } = await transport.query(filters, { relays: [relay], page: true });
    for (const event of events) found.set(event.id, event);
    held.set(relay, new Set(events.map(({ id }) => id)));
    report.answered.push(...answered);
    report.failed.push(...failed);
  }

  for (;;) {
    const next = relayUrls([...given, ...listed()]).filter((relay) => !held.has(relay));
    if (next.length === 0) return { ...report, events: [...found.values()], held, listed: listed() };
    transport.setRelays([...held.keys(), ...next]);
    await Promise.all(next.map(read));
  }
}
