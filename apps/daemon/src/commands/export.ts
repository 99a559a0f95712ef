import { existsSync, statSync } from "node:fs";
import { eventsInForce, formatBackup, surveyRelays } from "@didactyl/nostr/backup";
import { DidactylError, seconds, systemClock } from "@didactyl/util";
import { withHoldings } from "../backup/holdings.ts";
import { tellSilent } from "../backup/report.ts";
import { resolvePath, writePrivate } from "../home/files.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { count, tell } from "../terminal/text.ts";

export function exportBackup(typed: string, flags: HomeFlags & { force?: boolean }): Promise<void> {
  const path = typed === "-" ? undefined : resolvePath(typed);
  if (path && existsSync(path)) {
    if (!statSync(path).isFile()) throw new DidactylError("bad_file", `${path} is not a file. Give a file name, or -.`);
    if (!flags.force) throw new DidactylError("bad_file", `${path} exists. Give another name, or add --force.`);
  }
  return withHoldings(locateHome(flags), { writing: false }, async ({ transport, pubkey, local }) => {
    const survey = await surveyRelays(transport, pubkey, local);
    const events = eventsInForce([...local, ...survey.events], seconds(systemClock));
    tellSilent(survey);
    if (events.length === 0) throw new DidactylError("nothing_found", "Found no events, so nothing was written.");
    if (path) writePrivate(path, formatBackup(events));
    else process.stdout.write(formatBackup(events));
    const sources = ["this home", ...survey.answered].join(", ");
    tell(`Saved ${count(events.length, "event")}${path ? ` in ${path}` : ""}, from ${sources}.`);
    if (survey.failed.length === 0) return;
    tell("What only a silent relay holds is missing.");
    process.exitCode = 1;
  });
}
