// The requests to relays behind subscriptions. Relays limit the size of a request and how many may be open, so a long
// list of authors is spread over a few, and subscriptions that differ only in their `search` share them.
import type { Filter } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import type { FollowList } from "@didactyl/skills";
import { HOUR, keyedQueue, messageOf, onAbort, seconds, timerSlot, union } from "@didactyl/util";
import type { Toolbox } from "../tools/toolbox.ts";
import { type FollowListParts, openFollowList } from "./follow-list.ts";

/** 13 kB of keys, as in a query. Requests grow past that only where there would be more than `MAX_REQUESTS`. */
const AUTHORS_PER_REQUEST = 200;
const MAX_REQUESTS = 5;
const MAX_FOLLOWS = 5000;
/** How late a note may reach a relay, and still be found after a reconnect to a wide subscription. */
const LOOK_BACK = HOUR;
const REPLAN_MS = 6 * HOUR * 1000;
const NOBODY: Record<FollowList, string> = {
  admin_follows: "I know of nobody whom the admin follows, so it waits for their follow list.",
  my_follows: 'I follow nobody, so it waits until I do. For the admin\'s feed, use "admin_follows".',
};

/** What relays are asked for. `filter` has no `search`, `since` or `limit`. */
export interface Wanted {
  filter: Filter;
  lists: FollowList[];
  /** It brings much that fires nothing, so a reconnect fetches only what is recent. */
  isWide: boolean;
}

/** One subscription. Its source may bring events from before its `since`, for the sake of another. */
export interface Listener {
  since(): number;
  /** Asked before the event's signature is checked. */
  wants(event: NostrEvent): Promise<boolean>;
  onEvent(event: NostrEvent, live: boolean): Promise<void>;
  onCaughtUp(): void;
  /** Hears why some or all of its authors are not watched, and undefined when that has ended. */
  onProblem(problem: string | undefined): void;
  ended: AbortSignal;
}

export interface SourceParts extends FollowListParts {
  /** Hears when the admin, or whom they follow, may have changed. Returns a function that ends this. */
  onPeopleChange(listener: () => void): () => void;
  toolbox: Pick<Toolbox, "load" | "packs">;
}

/** Listens until `listener.ended`. Gives a function that asks the relays anew, which also ends any paging. */
export type Listen = (wanted: Wanted, listener: Listener) => () => void;

/** One request on our own relays, and on each of `elsewhere` for those of its authors who publish there. */
interface Request {
  authors?: string[];
  elsewhere: Record<string, string[]>;
}

function requestsFor(authors: string[], relays: Map<string, string[]>): Request[] {
  const size = Math.max(AUTHORS_PER_REQUEST, Math.ceil(authors.length / MAX_REQUESTS));
  return Array.from({ length: Math.ceil(authors.length / size) }, (_, at) => {
    const some = new Set(authors.slice(at * size, (at + 1) * size));
    const each = [...relays].map(([url, keys]) => [url, keys.filter((key) => some.has(key))] as const);
    return { authors: [...some], elsewhere: Object.fromEntries(each.filter(([, keys]) => keys.length > 0)) };
  });
}

function openSource(
  parts: SourceParts,
  { filter, lists, isWide }: Wanted,
  listeners: Set<Listener>,
  ended: AbortSignal,
) {
  const { network, store, onPeopleChange, toolbox } = parts;
  const { transport, clock, warn } = network;
  /** By its JSON, so that a change to a list leaves alone the requests that it does not touch. */
  const open = new Map<string, () => void>();
  const planning = keyedQueue();
  const replan = timerSlot(clock);
  const hasTag = Object.keys(filter).some((name) => name.startsWith("#"));
  /** A day of everyone's posts is too much to page through for a few words. */
  const isEverything = lists.length === 0 && !filter.authors && !filter.ids && !hasTag;
  let follows: Record<string, number>[] = [];
  let authors: string[] = [];
  let relays = new Map<string, string[]>();
  let problem: string | undefined;

  /** When the author was followed. Undefined if they are not watched, and 0 if they always were. */
  function watchedSince({ pubkey }: NostrEvent): number | undefined {
    if (lists.length === 0 || filter.authors?.includes(pubkey)) return 0;
    const dates = follows.flatMap((list) => list[pubkey] ?? []);
    return dates.length > 0 ? Math.min(...dates) : undefined;
  }

  function send({ authors, elsewhere }: Request): () => void {
    /** For each relay, the date up to which it has sent all that it had. */
    const heardUntil = new Map<string, number>();
    const caughtUp = new Set<string>();
    const since = (): number => Math.min(...[...listeners].map((each) => each.since()));
    return transport.subscribe({
      alsoOn: Object.keys(elsewhere),
      filter(relay) {
        caughtUp.delete(relay);
        const asked = transport.status().some(({ url }) => url === relay) ? authors : (elsewhere[relay] ?? authors);
        return { ...filter, ...(asked && { authors: asked }), since: since() };
      },
      storedSince(relay) {
        const heard = isEverything ? seconds(clock) : (heardUntil.get(relay) ?? 0);
        return isWide ? Math.max(since(), heard - LOOK_BACK) : undefined;
      },
      async wants(event, relay) {
        // By the event's date and not by the clock, as a machine that wakes may read what came before it slept.
        if (caughtUp.has(relay))
          heardUntil.set(relay, Math.max(heardUntil.get(relay) ?? 0, Math.min(event.created_at, seconds(clock))));
        if (event.created_at < (watchedSince(event) ?? Number.POSITIVE_INFINITY)) return false;
        return (await Promise.all([...listeners].map((each) => each.wants(event)))).includes(true);
      },
      async onEvent(event, { live }) {
        // Within the second of a follow, only what arrives afterwards is known to be later.
        if (!live && event.created_at === watchedSince(event)) return;
        for (const each of [...listeners]) if (await each.wants(event)) await each.onEvent(event, live);
      },
      onCaughtUp(relay) {
        caughtUp.add(relay);
        heardUntil.set(relay, seconds(clock));
        for (const each of listeners) each.onCaughtUp();
      },
      onInterrupted: (relay) => void caughtUp.delete(relay),
    });
  }

  /** Brings the open requests in line with the authors. With no author there is none, as it would match everyone. */
  function sync(): void {
    const named = lists.length > 0 ? authors : filter.authors;
    const requests = ended.aborted ? [] : named ? requestsFor(named, relays) : [{ elsewhere: {} }];
    const wanted = new Map(requests.map((request) => [JSON.stringify(request), request]));
    for (const [name, end] of open) if (!wanted.has(name) && open.delete(name)) end();
    for (const [name, request] of wanted) if (!open.has(name)) open.set(name, send(request));
  }

  function restart(): void {
    for (const end of open.values()) end();
    open.clear();
    sync();
    for (const each of listeners) each.onProblem(problem);
  }

  /** Other people's relays are told no tag of the filter, since a private skill's hashtag is not theirs to know. */
  function plan(): void {
    if (hasTag) return;
    planning
      .run("", async () => {
        if (ended.aborted || authors.length === 0) return;
        replan.set(REPLAN_MS, plan);
        await toolbox.load();
        relays = (await toolbox.packs.find((pack) => pack.relaysOf)?.relaysOf?.(authors, ended)) ?? relays;
        sync();
      })
      .catch((error) => ended.aborted || warn("trigger", `The follows' own relays are unknown. ${messageOf(error)}`));
  }

  function useLists(now: Record<string, number>[]): void {
    follows = now;
    const all = union(filter.authors, ...now.map(Object.keys));
    const [empty] = lists.filter((_, at) => Object.keys(now[at] ?? {}).length === 0);
    const tooMany = `It watches only the first ${MAX_FOLLOWS} of ${all.length} people.`;
    problem = empty ? NOBODY[empty] : all.length > MAX_FOLLOWS ? tooMany : undefined;
    for (const each of listeners) each.onProblem(problem);
    if (all.slice(0, MAX_FOLLOWS).join() === authors.join()) return;
    authors = all.slice(0, MAX_FOLLOWS);
    sync();
    plan();
  }

  async function followLists(): Promise<void> {
    const readers = await Promise.all(lists.map((name) => openFollowList(parts, name)));
    if (ended.aborted) return;
    const read = (): void => useLists(readers.map((each) => each()));
    for (const stop of [onPeopleChange(read), store.onChange(({ kind }) => kind === 3 && read())]) onAbort(ended, stop);
    read();
  }

  if (lists.length > 0)
    followLists().catch((error) => {
      problem = messageOf(error);
      restart();
    });
  for (const stop of [network.onClockJump(restart), replan.clear, sync]) onAbort(ended, stop);
  return restart;
}

export function createSources(parts: SourceParts): Listen {
  const sources = new Map<string, { listeners: Set<Listener>; closing: AbortController; restart(): void }>();
  return (wanted, listener) => {
    const name = JSON.stringify(wanted);
    const { listeners = new Set<Listener>(), closing = new AbortController(), ...known } = sources.get(name) ?? {};
    const restart = "restart" in known ? known.restart : openSource(parts, wanted, listeners, closing.signal);
    sources.set(name, { listeners, closing, restart });
    listeners.add(listener);
    restart();
    onAbort(listener.ended, () => {
      listeners.delete(listener);
      if (listeners.size > 0) return;
      sources.delete(name);
      closing.abort();
    });
    return restart;
  };
}
