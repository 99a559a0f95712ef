// Events as a model reads them. An entry is one line, and what it cites follows on lines of its own:
//
//   e4k2m9xqa 3h Ann [p7hw3c5zd followed] replying to e2bv8r6tn: Quite so, @Bob(p3xk9d2mf). ⏎ See e9qq4w7hc
//     quoted: e9qq4w7hc 2d Bob [p3xk9d2mf not followed]: The text of that note
//
// All before the colon is ours, apart from the name, which can hold no bracket or colon. All after it is the author's,
// and holds no line break. So nobody's text can pass for another entry or for a mark.
import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds, startOf, union } from "@didactyl/util";
import { tagValue } from "../events.ts";
import { fetchCited } from "./cited.ts";
import { handlesOf } from "./handles.ts";
import type { LookUp, ReadingHost } from "./host.ts";
import { mutesOf } from "./mutes.ts";
import { namePeople } from "./people.ts";
import { ageOf, plainLine } from "./plain.ts";
import { COMMENT, MENTION, mentioned, mentionsIn, type Pointer, REPOSTS, targetOf } from "./relations.ts";
import { checkZaps, ZAP_RECEIPT, type Zap } from "./zaps.ts";

const REACTION = 7;
const ARTICLE = 30023;
const CITED_LENGTH = 200;
/** What an approval question shows of a post, and one more, so that it can tell that the text goes on. */
const KEPT_LENGTH = 281;

export interface ReadableOptions {
  signal?: AbortSignal;
  /** Without it, names and quotes are looked for on our usual relays alone. */
  lookUp?: LookUp;
  /** Also show the start of what each reply answers. */
  withParents?: boolean;
  /** Leave out the mark "followed", for a list that says once that everyone without a mark is. */
  assumesFollowed?: boolean;
  /** Further people to name. */
  people?: string[];
  /** The result of `checkZaps`, if the caller has it. */
  zaps?: Map<string, Zap>;
  /** The relay that gave an event, which is asked again when its handle is used. */
  relayOf?(id: string): string | undefined;
}

/** Some events, with all that was fetched to show them. */
export interface Readable {
  /** An entry for each of these events, which must be among those given. Texts are cut at `length` characters. */
  entries(events: NostrEvent[], length: number): string[];
  /** A name with its handle and marks. */
  person(pubkey: string): string;
  /** The event that this one answers, reposts, reacts to or zaps, if it was found. */
  target(event: NostrEvent): NostrEvent | undefined;
  /** Whether any text in these entries is by someone other than the admin. */
  isForeign: boolean;
}

/**
 * Fetches the names and the cited events that these events need, and stores their handles.
 *
 * @example
 * const readable = await openReadable(host, events);
 * console.log(readable.entries(events, 280).join("\n"));
 */
export async function openReadable(
  host: ReadingHost,
  events: NostrEvent[],
  options: ReadableOptions = {},
): Promise<Readable> {
  const zaps = options.zaps ?? (await checkZaps(host, events, options)).zaps;
  /** A zap's words and target are those of the sender's request, which the receipt only carries. */
  const said = (event: NostrEvent): NostrEvent => {
    const request = zaps.get(event.id)?.request;
    return request ? { ...request, kind: ZAP_RECEIPT } : event;
  };
  const pointerOf = (event: NostrEvent): Pointer | undefined => targetOf(said(event));
  const showsTarget = ({ kind }: NostrEvent): boolean => options.withParents || (kind !== 1 && kind !== COMMENT);
  const quotesOf = (event: NostrEvent): Pointer[] =>
    REPOSTS.includes(event.kind) ? [] : mentionsIn(said(event)).quotes;
  const wanted = events.flatMap((event) => [quotesOf(event), (showsTarget(event) && pointerOf(event)) || []].flat());
  const cited = await fetchCited(host, events, wanted, options);

  const shown = union(
    events,
    wanted.flatMap(({ key }) => cited.get(key) ?? []),
  );
  const keys = shown.flatMap((event) => [said(event).pubkey, ...mentionsIn(said(event)).people]);
  const people = await namePeople(host, [...keys, ...(options.people ?? [])], options);
  const pointed = shown.flatMap((event) => [pointerOf(event) ?? [], quotesOf(event)].flat());
  const sightings = [
    ...shown.map(({ id, pubkey, content }) => ({
      id,
      pubkey,
      content: startOf(content, KEPT_LENGTH),
      relay: options.relayOf?.(id),
    })),
    ...pointed.flatMap(({ key }) => (key.includes(":") ? [] : { id: key })),
  ];
  const given = await handlesOf(host).give(sightings);
  const handles = new Map(sightings.map(({ id }, at) => [id, given[at]]));
  const handleAt = ({ key }: Pointer): string | undefined => handles.get(cited.get(key)?.id ?? key);
  const mutes = mutesOf(host);
  const now = seconds(host.clock);

  /** `introduced` are those whose handle an earlier entry has shown. */
  function person(pubkey: string, introduced?: Set<string>): string {
    const named = people.get(pubkey);
    if (!named) return "someone";
    const { name, handle, standing, namesake } = named;
    const isUnmarked = options.assumesFollowed && standing === "followed";
    if (isUnmarked && name && !namesake && introduced?.has(pubkey)) return name;
    introduced?.add(pubkey);
    const marks = [handle, isUnmarked ? "" : ` ${standing}`, namesake ? `, ${namesake}` : ""].join("");
    return `${name} [${marks}]`.trimStart();
  }

  function withMentions(text: string): string {
    return text.replace(MENTION, (whole, code: string) => {
      const mention = mentioned(code);
      if (mention && "key" in mention) return handleAt(mention) ?? whole;
      const named = mention && people.get(mention.person);
      if (!named) return whole;
      return `@${named.name}(${named.handle}${named.namesake?.startsWith("namesake") ? ", a namesake" : ""})`;
    });
  }

  function deedOf(event: NostrEvent): string {
    const pointer = pointerOf(event);
    const target = pointer && (handleAt(pointer) ?? "a post");
    const zap = zaps.get(event.id);
    if (zap) return ` zapped ${zap.sats} sats${target ? ` for ${target}` : ""}`;
    if (REPOSTS.includes(event.kind)) return ` reposted ${target ?? "a post"}`;
    if (event.kind === REACTION) return ` reacted to ${target ?? "a post"}`;
    if (event.kind === ARTICLE) return " wrote an article";
    if (target) return ` replying to ${target}`;
    return event.kind === 1 || event.kind === COMMENT ? "" : ` published a kind ${event.kind}`;
  }

  function textOf(event: NostrEvent): string {
    const { kind, content, tags } = said(event);
    if (REPOSTS.includes(kind)) return "";
    if (kind === REACTION) return content.trim() || "+";
    const warning = tags.some(([name]) => name === "content-warning") ? "(content warning)" : undefined;
    const title = tagValue(event, "title") ?? tagValue(event, "subject");
    const body = content || (kind === ZAP_RECEIPT ? "" : (tagValue(event, "alt") ?? JSON.stringify(tags)));
    return [warning, title, kind === ARTICLE && tagValue(event, "summary"), body].filter(Boolean).join("\n");
  }

  function line(event: NostrEvent, length: number, introduced: Set<string>): string {
    const head = `${handles.get(event.id)} ${ageOf(event.created_at, now)}`;
    const zap = zaps.get(event.id);
    if (event.kind === ZAP_RECEIPT && !zap)
      return `${head} A zap receipt that could not be verified. It proves nothing.`;
    const who = zap?.isAnonymous ? "[anonymous]" : person(said(event).pubkey, introduced);
    // Mentions shrink a text, so more than `length` of it is looked at.
    const text = plainLine(withMentions(startOf(textOf(event), length * 2 + 4000)), length);
    return `${head} ${who}${deedOf(event)}${text && `: ${text}`}`;
  }

  function entry(event: NostrEvent, length: number, introduced: Set<string>): string {
    const first = line(event, length, introduced);
    if (event.kind === ZAP_RECEIPT && !zaps.has(event.id)) return first;
    const cite = (role: string, pointer: Pointer | undefined, most = Math.min(length, CITED_LENGTH)): string[] => {
      const other = pointer && cited.get(pointer.key);
      if (!other) return pointer ? [`  ${role}: not found`] : [];
      return [`  ${role}: ${mutes.hides(other) ? "muted" : line(other, most, introduced)}`];
    };
    const target = showsTarget(event) ? pointerOf(event) : undefined;
    const about = REPOSTS.includes(event.kind) ? cite("original", target, length) : cite("about", target);
    return [first, ...about, ...quotesOf(event).flatMap((quote) => cite("quoted", quote))].join("\n");
  }

  return {
    person: (pubkey) => person(pubkey),
    target: (event) => cited.get(pointerOf(event)?.key ?? ""),
    isForeign: [...people.keys()].some((key) => !host.isAdmin(key)),
    entries(some, length) {
      const introduced = new Set<string>();
      return some.map((event) => entry(event, length, introduced));
    },
  };
}

/**
 * One event in the readable form, with what it answers or quotes. `isForeign` can be true of the admin's own event, as
 * that may bring in other people's names and words.
 *
 * @example
 * const { text, isForeign } = await readableEvent(host, event);
 */
export async function readableEvent(
  host: ReadingHost,
  event: NostrEvent,
  { length = 8000, ...options }: ReadableOptions & { length?: number } = {},
): Promise<{ text: string; isForeign: boolean }> {
  const readable = await openReadable(host, [event], { withParents: true, ...options });
  return { text: readable.entries([event], length).join(""), isForeign: readable.isForeign };
}
