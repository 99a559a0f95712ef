import { type Filter, type Host, newestFirst, type Report } from "@didactyl/nostr";
import { decodeNip19, type NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, union } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import QuickLRU from "quick-lru";
import { FOLLOWS, PROFILE, RELAY_LIST } from "../shared/kinds.ts";
import { addressOf, type EventReference } from "../shared/references.ts";
import { failuresIn, ownRelays } from "../shared/reports.ts";
import { shorten } from "../shared/text.ts";
import { chunked, matches, widened, withoutFreeText } from "./filters.ts";
import { isVisible } from "./visibility.ts";
import { createRelayPlanner } from "./write-relays.ts";

/** The kinds that lookup relays index. They are not asked for others, where an empty answer would prove nothing. */
const LOOKUP_KINDS = [PROFILE, FOLLOWS, RELAY_LIST, 10050];

export interface Search {
  filter: Filter;
  /** Further relays to ask. The gate must have seen them: see `withHints`. */
  hints?: string[];
  /** Whose own relays to ask, if not those of the filter's authors. */
  writers?: string[];
  /** The filter holds no text that the model chose, so other people's relays may be sent all of it. */
  verbatim?: boolean;
}

export interface Found {
  /** Newest first, one version of each, and none that is private. */
  events: NostrEvent[];
  /** Why there may be more events than these. */
  incomplete?: string;
}

export interface Finder {
  /** Asks our relays, the authors' own and the hinted ones. Rejects if none answered. */
  find(searches: Search[], signal: AbortSignal): Promise<Found>;
  /** The author and the start of an event that was found lately. */
  recent(id: string): Pick<NostrEvent, "pubkey" | "content"> | undefined;
}

export function searchFor(reference: EventReference): Search {
  const { hints, author, text } = reference;
  if ("id" in reference) return { filter: { ids: [reference.id] }, hints, writers: author ? [author] : [] };
  const { kind, d } = reference;
  const filter = { kinds: [kind], authors: [reference.author], ...(isAddressableKind(kind) && { "#d": [d] }) };
  return { filter, hints, verbatim: decodeNip19(text) !== undefined };
}

export function createFinder(host: Host): Finder {
  const plan = createRelayPlanner(host);
  /**
   * The authors of the events found lately. The model refers to an event by its id alone, and its author is needed to
   * know which relays to ask.
   */
  const authorOf = new QuickLRU<string, string>({ maxSize: 5000 });
  const recent = new QuickLRU<string, Pick<NostrEvent, "pubkey" | "content">>({ maxSize: 300 });

  async function run({ filter, hints = [], writers, verbatim }: Search, signal: AbortSignal) {
    // With several authors, wait for slow relays too: one with much to send answers later than one with nothing.
    const ask = (asked: Filter, relays: string[]) =>
      host.transport.query(chunked(asked), { relays, signal, patient: (asked.authors?.length ?? 0) > 1 });
    const usual = filter.kinds?.every((kind) => LOOKUP_KINDS.includes(kind))
      ? host.directory.searched()
      : ownRelays(host);
    const fromUsual = ask(filter.search ? widened(filter) : filter, usual);
    const remembered = filter.ids?.flatMap((id) => authorOf.get(id) ?? []);
    const { relays, missed } = await plan(union(writers ?? filter.authors, remembered), signal);
    for (const url of hints) relays.set(url, filter.authors ?? []);
    const forOthers = verbatim ? filter : withoutFreeText(filter);
    const fromOthers = [...relays]
      .filter(([url]) => !usual.includes(url))
      .map(([url, authors]) => ask(filter.authors && !writers ? { ...forOthers, authors } : forOthers, [url]));
    const answers = await Promise.all([fromUsual, ...fromOthers]);
    const events = answers.flatMap((answer) => answer.events).filter((event) => matches(filter, event));
    return { answers, events, missed };
  }

  return {
    recent: (id) => recent.get(id),
    async find(searches, signal) {
      const results = await Promise.all(searches.map((search) => run(search, signal)));
      const answers: Report[] = results.flatMap((result) => result.answers);
      const failed = answers.flatMap((answer) => answer.failed);
      const events = latestVersions(results.flatMap((result) => result.events).filter((e) => isVisible(host, e)));
      if (events.length === 0 && answers.every(({ answered }) => answered.length === 0)) {
        const why = failuresIn(host, { failed });
        throw new DidactylError("no_relay", `No relay answered (${why}), so what exists is unknown. Try again later.`);
      }
      for (const { id, pubkey, content } of events.toReversed()) {
        authorOf.set(id, pubkey);
        recent.set(id, { pubkey, content: shorten(content, 1000) });
      }
      const missed = results.reduce((sum, result) => sum + result.missed, 0);
      const gaps = [
        ...(failed.length > 0 ? [`Some relays did not answer (${failuresIn(host, { failed })}).`] : []),
        ...(missed > 0 ? [`The own relays of ${missed} of the authors were not asked.`] : []),
      ];
      return { events, ...(gaps.length > 0 && { incomplete: gaps.join(" ") }) };
    },
  };
}

function latestVersions(events: NostrEvent[]): NostrEvent[] {
  const latest = new Map<string, NostrEvent>();
  for (const event of events.toSorted(newestFirst)) {
    const key = addressOf(event) ?? event.id;
    if (!latest.has(key)) latest.set(key, event);
  }
  return [...latest.values()];
}
