import { type Filter, type Host, newestFirst } from "@didactyl/nostr";
import { handlesOf, type ReadableOptions } from "@didactyl/nostr/reading";
import { decodeNip19, type NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, union } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import QuickLRU from "quick-lru";
import { FOLLOWS, PROFILE, RELAY_LIST } from "../shared/kinds.ts";
import { addressOf, type EventReference } from "../shared/references.ts";
import { failuresIn, ownRelays } from "../shared/reports.ts";
import { shorten } from "../shared/text.ts";
import { chunked, matches, withoutFreeText } from "./filters.ts";
import { type Coverage, gapsIn } from "./gaps.ts";
import { type Answer, scan } from "./scan.ts";
import { searchOn } from "./search.ts";
import { isVisible } from "./visibility.ts";
import { createRelayPlanner, type Plan, unserved } from "./write-relays.ts";

/** The kinds that lookup relays index. They are not asked for others, where an empty answer would prove nothing. */
const LOOKUP_KINDS = [PROFILE, FOLLOWS, RELAY_LIST, 10050];
const ASK_MS = 6000;
/** A filter with a higher limit is paged, since a relay may cap its answer without saying so. */
const SURELY_UNCAPPED = 20;
/** How many events of one relay are read through for one search, and how many if it names no author, tag or id. */
const MAX_READ = 20_000;
const MAX_READ_OF_EVERYONE = 5000;
const MAX_INBOXES = 4;

/** The time limit of a tool that reads a long span, and then looks up names and quotes. */
export const READING_TIMEOUT_MS = 120_000;

export interface Search {
  filter: Filter;
  /** Further relays to ask. The gate must have seen them: see `withHints`. */
  hints?: string[];
  /** Whose own relays to ask, if not those of the filter's authors. */
  writers?: string[];
  /** Whose read relays (NIP-65) to ask too, which is where replies and mentions are sent. */
  readers?: string[];
  /** Read the whole span, and wait for relays that have much to send. */
  isLong?: boolean;
  /** Which of the events to keep, in place of those that match the filter's words and tags. */
  accepts?(event: NostrEvent): boolean;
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
  /** Lets the readable form look for names and quotes on people's own relays. */
  readableOptions(signal: AbortSignal): ReadableOptions;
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
  /** Where an event was found, if not on a relay of ours. Its handle leads there again. */
  const sourceOf = new QuickLRU<string, string>({ maxSize: 5000 });
  const handles = handlesOf(host);
  const recent = new QuickLRU<string, Pick<NostrEvent, "pubkey" | "content">>({ maxSize: 300 });

  /** Other people's relays to ask, each with the authors to ask it about. */
  async function othersFor({ filter, hints = [], writers, readers = [] }: Search, signal: AbortSignal): Promise<Plan> {
    const sighted = filter.ids?.flatMap((id) => handles.sighting(id) ?? []) ?? [];
    const remembered = [filter.ids?.map((id) => authorOf.get(id)), sighted.map(({ pubkey }) => pubkey)].flat();
    const [planned, inboxes] = await Promise.all([
      plan(
        union(
          writers ?? filter.authors,
          remembered.flatMap((key) => key ?? []),
        ),
        signal,
      ),
      Promise.all(
        readers.map((key) =>
          host.directory.listsOf(key).then(
            ({ read }) => read.slice(0, MAX_INBOXES),
            () => [],
          ),
        ),
      ),
    ]);
    const sources = union(sighted.flatMap(({ relay }) => relay ?? [])).slice(0, MAX_INBOXES);
    for (const url of [...hints, ...inboxes.flat(), ...sources]) planned.relays.set(url, filter.authors ?? []);
    return planned;
  }

  async function run(search: Search, signal: AbortSignal): Promise<Coverage> {
    const { filter, writers, verbatim, isLong } = search;
    const wanted = filter.limit ?? Number.POSITIVE_INFINITY;
    const isBounded = Object.keys(filter).some((name) => name === "authors" || name === "ids" || name[0] === "#");
    const accepts = (event: NostrEvent): boolean =>
      isVisible(host, event) && (search.accepts?.(event) ?? matches(filter, event));
    const options = { accepts, wanted, signal, maxRead: isBounded ? MAX_READ : MAX_READ_OF_EVERYONE };

    async function ask(asked: Filter, relays: string[]): Promise<Answer> {
      // With several authors, wait for slow relays too: one with much to send answers later than one with nothing.
      const patient = (asked.authors?.length ?? 0) > 1;
      const page = (asked.limit ?? 0) > SURELY_UNCAPPED && !asked.ids;
      const answer = await host.transport.query(chunked(asked), { relays, signal, patient, page, deadlineMs: ASK_MS });
      return { ...answer, events: answer.events.filter(accepts) };
    }
    async function from(relay: string, reading: Promise<Answer | Answer[]>): Promise<Answer[]> {
      const answers = [await reading].flat();
      for (const { id } of answers.flatMap(({ events }) => events)) sourceOf.set(id, relay);
      return answers;
    }

    const usual = filter.kinds?.every((kind) => LOOKUP_KINDS.includes(kind))
      ? host.directory.searched()
      : ownRelays(host);
    const listed = filter.search ? (host.directory.searchRelays?.() ?? []) : [];
    const known = union(usual, listed);
    const fromKnown = filter.search
      ? known.map((url) => {
          const reading = searchOn(host, url, filter, {
            ...options,
            isListed: listed.includes(url),
            isOurs: usual.includes(url),
          });
          return usual.includes(url) ? reading : from(url, reading);
        })
      : isLong
        ? usual.map((url) => scan(host, url, filter, options))
        : [ask(filter, usual)];

    const isByAuthor = filter.authors !== undefined && !writers;
    const forOthers = verbatim ? filter : withoutFreeText(filter);
    const fromOthers = ({ relays }: Plan): Promise<Answer[]>[] =>
      [...relays]
        .filter(([url]) => !known.includes(url))
        .map(([url, authors]) => {
          const asked = isByAuthor ? { ...forOthers, authors } : forOthers;
          return from(url, isLong || forOthers !== filter ? scan(host, url, asked, options) : ask(asked, [url]));
        });

    const first = await othersFor(search, signal);
    const answers = (await Promise.all([...fromKnown, ...fromOthers(first)])).flat();
    // Relay lists outlive relays, and a dead one that many people name would take all their posts with it.
    const dead = union(answers.flatMap(({ failed }) => failed.map(({ relay }) => relay)));
    let { missed } = first;
    if (isByAuthor && !first.isEveryRelay && dead.length > 0) {
      const second = await plan(unserved(filter.authors ?? [], first, dead), signal, dead);
      answers.push(...(await Promise.all(fromOthers(second))).flat());
      missed = second.missed;
    }
    const lacksSearchRelay = Boolean(filter.search) && !isBounded && listed.length === 0;
    return { answers, missed, wanted, lacksSearchRelay };
  }

  async function find(searches: Search[], signal: AbortSignal): Promise<Found> {
    const coverage = await Promise.all(searches.map((search) => run(search, signal)));
    const answers = coverage.flatMap((each) => each.answers);
    const events = latestVersions(answers.flatMap((answer) => answer.events));
    if (events.length === 0 && answers.every(({ answered }) => answered.length === 0)) {
      const why = failuresIn(host, { failed: answers.flatMap((answer) => answer.failed) });
      throw new DidactylError("no_relay", `No relay answered (${why}), so what exists is unknown. Try again later.`);
    }
    for (const { id, pubkey, content } of events.toReversed()) {
      authorOf.set(id, pubkey);
      recent.set(id, { pubkey, content: shorten(content, 1000) });
    }
    const incomplete = gapsIn(host, coverage, events);
    return { events, ...(incomplete && { incomplete }) };
  }

  return {
    find,
    recent(id) {
      const { pubkey, content } = recent.get(id) ?? handles.sighting(id) ?? {};
      return pubkey && content !== undefined ? { pubkey, content } : undefined;
    },
    readableOptions: (signal) => ({
      signal,
      relayOf: (id) => sourceOf.get(id),
      async lookUp(filter, writers) {
        const search = { filter, writers: filter.authors ? undefined : writers, verbatim: true };
        return (await find([search], signal).catch(() => undefined))?.events ?? [];
      },
    }),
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
