import { deliverEvents, keepInMirror, planImport, type Survey } from "@didactyl/nostr/backup";
import type { NostrEvent } from "@didactyl/signer-interface";
import { plural, seconds, systemClock } from "@didactyl/util";
import { printErr, say } from "../terminal/text.ts";
import type { EventStores } from "./event-stores.ts";

/** Puts a backup's events into the home and onto its relays. `survey` is what the relays hold already. */
export async function importEvents(stores: EventStores, file: NostrEvent[], survey: Survey): Promise<void> {
  const { storage, local, relays, transport, running } = stores;
  const { events, outdated } = planImport(file, [...local, ...survey.events], seconds(systemClock));
  if (outdated > 0) say(`Left out ${plural(outdated, "event")}: since replaced, deleted or expired.`);
  // A running daemon gets them from its relays.
  if (!running) await keepInMirror(storage, events);
  if (relays.length === 0) {
    for (const event of events) storage.events.add(event);
    say(`The embedded relay has ${plural(events.length, "event")} from the backup.`);
  }

  const deliveries = relays.map((relay) =>
    deliverEvents(transport, relay, events, {
      held: survey.held.get(relay),
      onLimited: (left) =>
        say(`${relay} limits writes, so ${plural(left, "event")} will go slowly. If you stop, import again to go on.`),
    }),
  );
  for (const { relay, taken, reason } of await Promise.all(deliveries)) {
    if (taken === events.length) say(`${relay} has ${plural(taken, "event")} from the backup.`);
    else {
      const why = reason?.slice(0, 200);
      printErr(`${relay} has only ${taken} of ${events.length} (${why}). Import again to send the rest.`);
      process.exitCode = 1;
    }
  }

  const unlisted = survey.listed.length > 0 ? relays.filter((relay) => !survey.listed.includes(relay)) : [];
  if (unlisted.length === 0) return;
  say(`People look for the agent on ${survey.listed.join(", ")}. To move it, send it:`);
  for (const relay of unlisted) say(`  /relays add ${relay}`);
  say("  /relays drop URL, for each relay that it should leave");
}
