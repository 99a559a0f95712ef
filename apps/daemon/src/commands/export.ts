import { existsSync, statSync } from "node:fs";
import { eventsInForce, formatBackup } from "@didactyl/nostr/backup";
import { DidactylError, plural, seconds, systemClock } from "@didactyl/util";
import { withEventStores } from "../backup/event-stores.ts";
import { surveyAndReport } from "../backup/report.ts";
import { resolvePath, writePrivate } from "../home/files.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { filesOnBlossom } from "../skills/backup.ts";
import { printErr } from "../terminal/text.ts";

export function exportBackup(typed: string, flags: HomeFlags & { force?: boolean }): Promise<void> {
  const path = typed === "-" ? undefined : resolvePath(typed);
  if (path && existsSync(path)) {
    if (!statSync(path).isFile()) throw new DidactylError("bad_file", `${path} is not a file. Give a file name, or -.`);
    if (!flags.force) throw new DidactylError("bad_file", `${path} exists. Give another name, or add --force.`);
  }
  return withEventStores(locateHome(flags), { writing: false }, async (stores) => {
    const { transport, pubkey, local } = stores;
    const survey = await surveyAndReport(transport, pubkey, local);
    const found = eventsInForce([...local, ...survey.events], seconds(systemClock));
    const events = [...found, ...(await filesOnBlossom(stores, found))];
    if (events.length === 0) throw new DidactylError("nothing_found", "Found no events, so nothing was written.");
    if (path) writePrivate(path, formatBackup(events));
    else process.stdout.write(formatBackup(events));
    const sources = ["this home", ...survey.answered].join(", ");
    printErr(`Saved ${plural(events.length, "event")}${path ? ` in ${path}` : ""}, from ${sources}.`);
    if (survey.failed.length > 0) printErr("What only a silent relay holds is missing.");
    for (const { relay, reason } of survey.withheld)
      printErr(`${relay} withholds DMs (${reason.slice(0, 200)}). Those that only it holds are missing.`);
    if (survey.failed.length + survey.withheld.length > 0) process.exitCode = 1;
  });
}
