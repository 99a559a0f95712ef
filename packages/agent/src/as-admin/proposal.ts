// What the admin is shown, and what their yes is then held to.
import { type Body, type Proposal, tagValues } from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { timeIn } from "@didactyl/skills";
import { DidactylError, plural } from "@didactyl/util";
import * as z from "zod";

/** A longer follow list is shown as its difference from the one in force. */
const MAX_LIST_CHARACTERS = 2000;

const preparedSchema = z.object({
  version: z.literal(1),
  /** With a date only if it is to be scheduled. Any other is dated when it is signed. */
  event: eventSchema
    .pick({ pubkey: true, kind: true, tags: true, content: true })
    .extend({ created_at: z.int().optional() }),
  /** For a follow list: the one that it was made from, or null if there was none. */
  replaces: z.object({ id: z.string(), created_at: z.number() }).nullish(),
});

export type Prepared = z.output<typeof preparedSchema>;
type Unsigned = Prepared["event"];

export function approvedIn({ approved }: { approved?: unknown }): Prepared {
  const { data } = preparedSchema.safeParse(approved);
  if (!data) throw new DidactylError("not_approved", "The admin has not approved this event, so it was not signed.");
  return data;
}

function proposalOf(prepared: Omit<Prepared, "version">, lines: string[]): Proposal {
  const confirm = "it is signed with your own key";
  return { effect: "send", confirm, detail: lines.join("\n"), prepared: { version: 1, ...prepared } };
}

function exactly({ created_at, kind, tags, content }: Unsigned): string[] {
  const heading = created_at === undefined ? "The exact event, dated when you approve:" : "The exact event:";
  return [heading, JSON.stringify({ kind, created_at, tags, content })];
}

/** `notes` say how a scheduled event's time was read. */
export function proposeEvent(event: Unsigned, timeZone: string, notes: string[] = []): Proposal {
  const { created_at } = event;
  const when = created_at ? [`Signed now, and published on ${timeIn(created_at * 1000, timeZone)}.`, ...notes] : [];
  return proposalOf({ event }, [...when, ...exactly(event)]);
}

const countOf = (list: Body): number => new Set(tagValues(list, "p")).size;

function differences(before: Body, after: Body): string[] {
  const only = (word: string, one: Body, other: Body): string[] => {
    const others = new Set(other.tags.map((tag) => JSON.stringify(tag)));
    return one.tags.map((tag) => JSON.stringify(tag)).flatMap((tag) => (others.has(tag) ? [] : `${word} ${tag}`));
  };
  const content = before.content === after.content ? [] : [`New content: ${JSON.stringify(after.content)}`];
  return [...only("Added:", after, before), ...only("Removed:", before, after), ...content];
}

export function proposeList(event: Unsigned, current: NostrEvent | undefined, timeZone: string): Proposal {
  const opening = current
    ? `Your follow list of ${timeIn(current.created_at * 1000, timeZone)} has ${plural(countOf(current), "key")}. The new one has ${countOf(event)}.`
    : "None of your relays has a follow list of yours, so this starts one. If you do follow people, say no.";
  const shown =
    current && JSON.stringify(event).length > MAX_LIST_CHARACTERS
      ? [
          `The exact event is kind 3, dated when you approve. It has the tags and content of ${current.id}, but for this:`,
          ...differences(current, event),
        ]
      : exactly(event);
  const replaces = current ? { id: current.id, created_at: current.created_at } : null;
  return { ...proposalOf({ event, replaces }, [opening, ...shown]), mayGoStale: true };
}
