import type { DescribedValue } from "@didactyl/core";
import type { Filter, Host } from "@didactyl/nostr";
import { FOLLOW_LISTS, followsIn } from "@didactyl/nostr/reading";
import { bareIdentifier } from "@didactyl/signer-interface";
import { DidactylError, seconds, union } from "@didactyl/util";
import * as z from "zod";
import { type Search, searchFor } from "../lookup/finder.ts";
import { PRIVATE_KINDS } from "../lookup/visibility.ts";
import { describeEvent } from "../shared/describe.ts";
import { ARTICLE, COMMENT, NOTE, REPOST_KINDS } from "../shared/kinds.ts";
import { type EventReference, type Hinted, parseEventReference, parsePerson } from "../shared/references.ts";
import { normalTag } from "../shared/tags.ts";
import { refuseSecrets } from "../shared/text.ts";
import { parseTime } from "./time.ts";

export const POST_KINDS = [NOTE, ...REPOST_KINDS, COMMENT, ARTICLE];
const DEFAULT_LIMIT = 20;
/** The default limit when the filter has `since` or names a follow list. */
const DEFAULT_SPAN_LIMIT = 100;
const MAX_LIMIT = 500;
const MAX_VALUES = 500;
const MAX_FOLLOWS = 5000;
/** Each naddr, and each nevent that says where to look, is a search of its own. */
const MAX_SEARCHES = 20;

/** Models often give one value where a list belongs. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => {
    const single = typeof value === "number" || (typeof value === "string" && !value.startsWith("["));
    return single ? [value] : value;
  }, z.array(item));

export const filterSchema = z
  .object({
    authors: listOf(z.string()).optional().describe('npubs, "admin", "me", "admin_follows", "my_follows"'),
    kinds: listOf(z.int()).optional().describe("Default: posts"),
    ids: listOf(z.string()).optional(),
    since: z.string().optional().describe('"24h", "7d", "today" or a date'),
    until: z.string().optional(),
    search: z.string().optional(),
    limit: z.int().optional(),
  })
  .catchall(listOf(z.string()));

type FilterInput = z.output<typeof filterSchema>;

export interface Request {
  /** The relay filter so far. `searchesFor` adds the ids from `events` and the authors from `lists`. */
  filter: Filter & { limit: number };
  /** The follow lists that were named among the authors. */
  lists: string[];
  events: EventReference[];
  /** Every reference whose relay hints will be followed. */
  hinted: Hinted[];
}

/** Checks and translates the model's filter. It reaches no relay, so the gate can call it. */
export function parseFilter(host: Host, input: FilterInput): Request {
  refuseSecrets(input);
  const { authors = [], kinds = [], ids = [], since, until, search, limit, ...tags } = input;
  if ([authors, kinds, ids, ...Object.values(tags)].some(({ length }) => length > MAX_VALUES)) {
    throw new DidactylError("bad_filter", `A list in the filter may hold ${MAX_VALUES} values. Ask in parts.`);
  }
  if (kinds.length > 0 && kinds.every((kind) => PRIVATE_KINDS.includes(kind))) {
    throw new DidactylError("private_kind", "nostr_query reads public events only: no DMs and no wallet events.");
  }
  const lists = authors.map(bareIdentifier).filter((word) => FOLLOW_LISTS.includes(word));
  const people = authors.filter((text) => !lists.includes(bareIdentifier(text))).map((text) => parsePerson(host, text));
  const events = ids.map(parseEventReference);
  const time = (text: string): number => parseTime(text, seconds(host.clock), host.settings().timezone);
  const usual = Math.max(ids.length, since || lists.length > 0 ? DEFAULT_SPAN_LIMIT : DEFAULT_LIMIT);
  const filter: Request["filter"] = { limit: Math.min(limit && limit > 0 ? limit : usual, MAX_LIMIT) };
  if (people.length > 0) filter.authors = people.map(({ pubkey }) => pubkey);
  if (kinds.length > 0) filter.kinds = kinds.filter((kind) => !PRIVATE_KINDS.includes(kind));
  else if (ids.length === 0) filter.kinds = POST_KINDS;
  // Models fill the fields that they do not need with 0 or "".
  if (since && time(since) > 0) filter.since = time(since);
  if (until && time(until) > 0) filter.until = time(until);
  if (filter.since && filter.until && filter.since > filter.until) {
    throw new DidactylError("bad_filter", "since is later than until, so nothing can match. Swap them.");
  }
  if (search?.trim()) filter.search = search.trim();
  for (const [name, values] of Object.entries(tags)) addTag(host, filter, name, values);
  return { filter, lists, events, hinted: [...people, ...events] };
}

/** A filter for an approval question. */
export function describeFilter(host: Host, input: FilterInput): DescribedValue[] {
  const { filter, lists, events } = parseFilter(host, input);
  const { authors: _authors, ids: _ids, ...rest } = input;
  return [
    ...(filter.authors ?? []).map((person) => ({ label: "By", person })),
    ...lists.map((value) => ({ label: "By everyone in", value })),
    ...events.map((event) => describeEvent("Only", event)),
    // Any name that a filter does not have has been refused by now.
    ...Object.entries(rest).map(([name, value]) => ({ label: `With ${name}`, value })),
  ];
}

function addTag(host: Host, filter: Filter, name: string, values: string[]): void {
  const letter = /^#?([a-zA-Z])$/.exec(name)?.[1];
  if (!letter) {
    const fields = Object.keys(filterSchema.shape).join(", ");
    throw new DidactylError("bad_filter", `A filter has no "${name}". It has ${fields}, and tags such as "#t".`);
  }
  for (const text of values) {
    const [key, value] = normalTag(host, letter, text);
    filter[`#${key}`] = [...(filter[`#${key}`] ?? []), value];
  }
}

export async function searchesFor(host: Host, { filter, lists, events, hinted }: Request): Promise<Search[]> {
  const follows = (await Promise.all(lists.map((list) => authorsIn(host, list)))).flat();
  const authors = union(filter.authors, follows);
  const whole = authors.length > 0 ? { ...filter, authors } : filter;
  if (events.length === 0) {
    return [{ filter: whole, hints: union(hinted.flatMap(({ hints }) => hints)).slice(0, MAX_SEARCHES) }];
  }
  const isPlain = ({ hints, author }: EventReference): boolean => hints.length === 0 && !author;
  const ids = events.filter(isPlain).flatMap((each) => ("id" in each ? [each.id] : []));
  const pointed = events.filter((each) => !isPlain(each)).map(searchFor);
  if (pointed.length > MAX_SEARCHES) {
    throw new DidactylError("bad_filter", `Give at most ${MAX_SEARCHES} nevents or naddrs in one call.`);
  }
  return [...(ids.length > 0 ? [{ filter: { ...whole, ids } }] : []), ...pointed];
}

/** The keys on a follow list. Throws if there are none, because a filter without authors would match everyone. */
export async function authorsIn(host: Host, list: string): Promise<string[]> {
  const mine = list === "my_follows";
  const valid = await followsIn(host, list);
  if (valid.length > MAX_FOLLOWS) {
    throw new DidactylError("bad_filter", `${list} holds over ${MAX_FOLLOWS} people. Name some authors instead.`);
  }
  if (valid.length > 0) return valid;
  throw new DidactylError(
    "no_follows",
    mine
      ? 'You follow nobody. For the admin\'s feed, use "admin_follows".'
      : "No relay has given me a follow list of the admin's with anyone on it. Name the authors instead.",
  );
}
