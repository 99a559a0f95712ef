// Answers in a group. They wait in the outbox like any other, but a group's relay takes no event that is late, or that
// refers to messages which it no longer counts as recent. Such an answer is signed anew.
import { type Failure, meaningOf, type Network, type Parcel, tagValue } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DAY, elapsed, MINUTE, seconds, startOf } from "@didactyl/util";
import QuickLRU from "quick-lru";
import type { Uses } from "../../services.ts";
import type { Group } from "../../settings/groups.ts";
import type { MessageRef } from "../channel.ts";
import { AUTOMATIC } from "../dm-sender.ts";
import { CHAT, groupRelay, isAboutReferences } from "./group-relay.ts";

const KEY = "group-answer/";
/** At three bytes each, that is within the 64 KiB that relays take. */
const MAX_CHARACTERS = 16_000;
/** An answer is dated after its question, but relays refuse a date that is far ahead. */
const MAX_AHEAD_SECONDS = 5;
const MAX_SIGNINGS = 4;
/** A failure that may pass is reported once it has lasted this long. */
const PATIENCE_MS = 2 * MINUTE * 1000;

interface Parts extends Uses<"people"> {
  network: Network;
  isIn(group: Group): boolean;
  /** `isFinal` if the answer was given up. */
  onFailure(group: Group, reason: string, isFinal: boolean): Promise<void>;
}

export type ComposeAnswer = (group: Group, to: MessageRef, text: string) => Promise<Parcel>;

export function createGroupAnswers({ network, people, isIn, onFailure }: Parts): ComposeAnswer {
  const { signer, outbox, clock, stopping } = network;
  /** By the parcel's key. */
  const troubles = new QuickLRU<string, { since: number; signings: number; isBusy?: boolean }>({ maxSize: 1000 });

  /** With today's date and references, or with none if the relay has refused these very ones. */
  async function signedAgain(group: Group, { kind, content, tags }: NostrEvent, reason: string): Promise<NostrEvent> {
    const references = await groupRelay(network, group).references();
    const wasRefused = isAboutReferences(reason) && tags.some((tag) => tag.join() === references[0]?.join());
    const renewed = [...tags.filter(([name]) => name !== "previous"), ...(wasRefused ? [] : references)];
    return signer.signEvent({ kind, content, tags: renewed, created_at: seconds(clock) }, stopping);
  }

  async function mend(parcel: Parcel, key: string, event: NostrEvent, failure: Failure): Promise<void> {
    const { relay, reason, temporary } = failure;
    const group = { relay, id: tagValue(event, "h") ?? "" };
    const trouble = troubles.get(key) ?? { since: elapsed(clock), signings: 0 };
    troubles.set(key, trouble);
    if (!isIn(group)) return outbox.cancel(key);
    const isOutdated = meaningOf(reason) === "date" || isAboutReferences(reason);
    if (temporary && !isOutdated)
      return elapsed(clock) - trouble.since < PATIENCE_MS ? undefined : onFailure(group, reason, false);
    if (trouble.isBusy) return;
    trouble.isBusy = true;
    try {
      // A relay checks its rules before it looks whether it has the event already, as from before a crash.
      const copies = await groupRelay(network, group).read({ ids: [event.id] });
      if (copies?.length === 0 && isOutdated && trouble.signings++ < MAX_SIGNINGS) {
        const events = [await signedAgain(group, event, reason)];
        trouble.isBusy = false;
        if (outbox.isUnsent(key)) await outbox.add([{ ...parcel, events }]);
        return;
      }
      if (!copies?.length) await onFailure(group, reason, true);
      outbox.cancel(key);
    } finally {
      trouble.isBusy = false;
    }
  }

  outbox.onFailure((parcel, failure) => {
    const [event] = parcel.events;
    // If this fails, the outbox tries the old event again, and its refusal leads here once more.
    if (event && parcel.key?.startsWith(KEY)) mend(parcel, parcel.key, event, failure).catch(() => {});
  });

  return async (group, { id, from, createdAt, expiresAt: asked }, text) => {
    const references = await groupRelay(network, group).references();
    const now = seconds(clock);
    const expiresAt = asked && Math.max(asked, now + MINUTE);
    const tags = [
      ["h", group.id],
      // Clients differ in which of these two they read as a reply.
      ["q", id, group.relay, from],
      ["e", id, group.relay, "reply", from],
      ["p", from],
      [AUTOMATIC],
      ...(expiresAt ? [["expiration", String(expiresAt)]] : []),
      ...references,
    ];
    const content =
      text.length > MAX_CHARACTERS ? `${startOf(text, MAX_CHARACTERS)}\n[The rest was too long to post.]` : text;
    const created_at = Math.max(now, Math.min(createdAt + 1, now + MAX_AHEAD_SECONDS));
    return {
      key: KEY + id,
      events: [await signer.signEvent({ kind: CHAT, created_at, tags, content }, stopping)],
      route: { to: "relays", urls: [group.relay] },
      priority: people.tierOf(from) === "audience" ? "background" : "normal",
      insist: true,
      expires: Math.min(now + DAY, expiresAt ?? Number.POSITIVE_INFINITY),
    };
  };
}
