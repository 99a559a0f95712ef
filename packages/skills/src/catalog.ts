import { type Filter, type Host, identifierOf, MAX_CLOCK_SKEW, newestFirst, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { byteLength, seconds, union } from "@didactyl/util";
import { ADOPTION_LIST } from "./adoption.ts";
import { readSkill } from "./codec.ts";
import { MAX_SKILL_BYTES, PUBLIC_SKILL, parseAddress, type Skill } from "./skill.ts";

/** Keys in one request: 13 kB, which is under the message limit of common relays. */
const AUTHORS_PER_FILTER = 200;
const MAX_ADOPTED = 1000;
const MAX_NEWEST = 500;

export interface Catalog {
  /** Public skills that could be adopted, newest first. */
  skills: Skill[];
  /** By address: how many of the admin's follows list it. */
  adoptions: Map<string, number>;
  /** False if a relay did not answer. */
  isWhole: boolean;
}

function chunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** The newest public skills and those that the admin's follows have adopted. Rejects if no relay answered. */
export async function readCatalog(
  { transport, directory, records, clock }: Host,
  { author, tag }: { author?: string; tag?: string },
  signal: AbortSignal,
): Promise<Catalog> {
  const ourRelays = directory.searched();
  let isWhole = true;
  let anyAnswered = false;

  async function ask(filters: Filter[], relays: string[]): Promise<NostrEvent[]> {
    if (filters.length === 0 || relays.length === 0) return [];
    const { events, answered, failed } = await transport.query(filters, { relays, signal, page: true, patient: true });
    isWhole &&= failed.length === 0;
    anyAnswered ||= answered.length > 0 || events.length > 0;
    return events;
  }

  /** The newest version of each skill or list, leaving out any that is dated in the future. */
  function current(events: NostrEvent[]): NostrEvent[] {
    const dated = events.filter(({ created_at }) => created_at <= seconds(clock) + MAX_CLOCK_SKEW).sort(newestFirst);
    const keyOf = (event: NostrEvent): string =>
      event.pubkey + (event.kind === PUBLIC_SKILL ? identifierOf(event) : "");
    return [...new Map(dated.reverse().map((event) => [keyOf(event), event])).values()].sort(newestFirst);
  }

  const newest: Filter = { kinds: [PUBLIC_SKILL], limit: MAX_NEWEST, ...(author && { authors: [author] }) };
  /** Anyone can name a relay of their own, so an author's relays are told nothing but that author's key. */
  async function fromAuthor(): Promise<NostrEvent[]> {
    const lists = author ? await directory.listsOf(author).catch(() => undefined) : undefined;
    return ask([newest], lists?.write.slice(0, 3).filter((url) => !ourRelays.includes(url)) ?? []);
  }

  const follows = chunks([...directory.follows()], AUTHORS_PER_FILTER);
  const listFilters = follows.map((authors) => ({ kinds: [ADOPTION_LIST], authors }));
  const [lists, ...found] = await Promise.all([
    ask(listFilters, ourRelays),
    ask([{ ...newest, ...(tag && { "#t": [tag] }) }], ourRelays),
    fromAuthor(),
  ]);
  if (!anyAnswered) throw new Error("No relay answered, so what exists is unknown. Try again later.");

  const adoptions = new Map<string, number>();
  for (const address of current(lists).flatMap((list) => union(tagValues(list, "a"))))
    adoptions.set(address, (adoptions.get(address) ?? 0) + 1);

  // Asked for by name, so that no flood of new skills can push out those that people use.
  const adopted = [...adoptions]
    .sort(([, a], [, b]) => b - a)
    .flatMap(([address]) => parseAddress(address) ?? [])
    .filter((id) => id.kind === PUBLIC_SKILL && id.d.length <= 100 && (!author || id.author === author))
    .slice(0, MAX_ADOPTED);
  const byName = chunks(adopted, AUTHORS_PER_FILTER / 2).map((ids) => ({
    ...newest,
    authors: union(ids.map((id) => id.author)),
    "#d": union(ids.map(({ d }) => d)),
  }));
  const events = current([...found.flat(), ...(await ask(byName, ourRelays))]).filter(
    ({ content, tags }) => byteLength(JSON.stringify({ content, tags })) <= MAX_SKILL_BYTES,
  );
  const skills = await Promise.all(events.map((event) => readSkill(event, records)));
  return { skills: skills.flatMap((skill) => (skill?.d ? [skill] : [])), adoptions, isWhole };
}
