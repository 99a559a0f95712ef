import { deliverEvents, keepInMirror, planImport, type Survey } from "@didactyl/nostr/backup";
import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds, systemClock } from "@didactyl/util";
import { count, say, tell } from "../terminal/text.ts";
import type { Holdings } from "./holdings.ts";

/** Puts a backup's events into the home and onto its relays. `survey` is what the relays hold already. */
export async function importEvents(holdings: Holdings, file: NostrEvent[], survey: Survey): Promise<void> {
  const { storage, local, relays, transport, running } = holdings;
  const { events, outdated } = planImport(file, [...local, ...survey.events], seconds(systemClock));
  if (outdated > 0) say(`Left out ${count(outdated, "event")}: since replaced, deleted or expired.`);
  // A running daemon gets them from its relays.
  if (!running) await keepInMirror(storage, events);
  if (relays.length === 0) {
    for (const event of events) storage.events.add(event);
    say(`The embedded relay has ${count(events.length, "event")} from the backup.`);
  }

  const deliveries = relays.map((relay) => deliverEvents(transport, relay, events, { held: survey.held.get(relay) }));
  for (const { relay, taken, reason } of await Promise.all(deliveries)) {
    if (taken === events.length) say(`${relay} has ${count(taken, "event")} from the backup.`);
    else {
      tell(`${relay} has only ${taken} of ${events.length} (${reason?.slice(0, 200)}). Import again to send the rest.`);
      process.exitCode = 1;
    }
  }

  const unlisted = survey.listed.length > 0 ? relays.filter((relay) => !survey.listed.includes(relay)) : [];
  if (unlisted.length === 0) return;
  say(`People look for the agent on ${survey.listed.join(", ")}. To move it, send it:`);
  for (const relay of unlisted) say(`  /relays add ${relay}`);
  say("  /relays drop URL, for each relay that it should leave");
}
