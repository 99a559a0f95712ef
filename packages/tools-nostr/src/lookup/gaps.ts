// Says in words what a search did not cover. Other people's relays are only counted, as their names are foreign text.
import type { Host } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { plural, union } from "@didactyl/util";
import { failuresIn, ownRelays } from "../shared/reports.ts";
import { isoDate } from "../shared/text.ts";
import type { Answer } from "./scan.ts";

export interface Coverage {
  answers: Answer[];
  /** How many authors may publish only on relays that were not asked. */
  missed: number;
  /** How many of the newest events the caller wants. What lies behind those is no gap. */
  wanted: number;
  /** Words were looked for among everyone's events, and no search relay was there to ask. */
  lacksSearchRelay?: boolean;
}

export function gapsIn(host: Host, coverage: Coverage[], events: NostrEvent[]): string | undefined {
  const answers = coverage.flatMap((each) => each.answers);
  const searchRelays = host.directory.searchRelays?.().filter((url) => !ownRelays(host).includes(url)) ?? [];
  const failures = answers.flatMap((answer) => answer.failed);
  const failed = failures.filter(({ relay }) => !searchRelays.includes(relay));
  const failedSearches = union(failures.map(({ relay }) => relay)).filter((url) => searchRelays.includes(url)).length;
  const missed = Math.max(0, ...coverage.map((each) => each.missed));
  const stops = coverage.flatMap(({ answers: own, wanted }) =>
    own.flatMap(({ stoppedAt }) =>
      stoppedAt === undefined || stoppedAt <= (events[wanted - 1]?.created_at ?? -1) ? [] : stoppedAt,
    ),
  );
  const stop = Math.max(...stops);
  const gaps = [
    failed.length > 0 && `Some relays did not answer (${failuresIn(host, { failed })}).`,
    failedSearches > 0 && `${plural(failedSearches, "search relay")} did not answer.`,
    missed > 0 && `The own relays of ${missed} of the authors were not asked.`,
    stops.length > 0 &&
      `A relay could not be read to the end: what is older than ${isoDate(stop * 1000)} is not ` +
        `covered. To go on, add "until":"${stop}".`,
    answers.some(({ isCrowded }) => isCrowded) && "A relay holds more events of one second than it hands out.",
    coverage.some(({ lacksSearchRelay }) => lacksSearchRelay) &&
      "Only my own relays were searched, as the setting search_relays and the admin's list name no search relay.",
  ];
  return gaps.filter(Boolean).join(" ") || undefined;
}
