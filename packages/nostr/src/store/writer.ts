// Signs new versions and hands them to the outbox.
//
// A relay keeps the version with the latest date, so each is dated after the last one that a relay took. One of ours
// that no relay took sets no such bound: a wrong clock may have dated it.

import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, MINUTE, pause, seconds } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Network } from "../network.ts";
import type { Report } from "../transport.ts";
import type { Holdings } from "./holdings.ts";
import { withLineage } from "./lineage.ts";
import { type Address, addressKey, addressOf, type Mirror } from "./mirror.ts";
import { policyOf, withIdentifier } from "./policy.ts";
import { DIRECTORY_KINDS } from "./refresh.ts";
import type { Body, EditOptions } from "./store.ts";

/**
 * Each version is dated at least a second after the last, so quick edits run ahead of the clock, which relays limit. A
 * version dated further ahead than this is held in the outbox, and later edits replace it there.
 */
const MAX_LEAD_SECONDS = 50;
/** A write waits for our clock to pass a version that is up to this far ahead. Beyond it, one of the clocks is wrong. */
const MAX_AHEAD_SECONDS = MAX_LEAD_SECONDS + 25;
/** Some relays refuse an event that is older. */
const MAX_AGE_SECONDS = 10 * MINUTE;

export interface Successor extends Pick<EditOptions, "priority"> {
  body: Body;
  /** The mirror's version, from which it was made. */
  current: NostrEvent | undefined;
  /** A version that was merged into it. */
  rival?: NostrEvent;
  marks?: string;
}

export interface Writer {
  /** Whether the mirror's version is our own, still held in the outbox. */
  isUnseen(address: Address): boolean;
  /** Whether it is ours, no relay has taken it, and its date is one that relays may refuse and that can be bettered. */
  isMisdated(event: NostrEvent): boolean;
  /** Gives undefined, and writes nothing, if `current` has been replaced meanwhile. Call it with the address locked. */
  write(address: Address, next: Successor): Promise<{ event: NostrEvent; report(): Promise<Report> } | undefined>;
}

export function createWriter(network: Network, mirror: Mirror, holdings: Holdings): Writer {
  const { signer, outbox, clock, stopping } = network;
  const name = bytesToHex(randomBytes(4));
  /** The id of our last version of each address. */
  const written = new Map<string, string>();

  // If another runtime's version has replaced ours, relays have seen that one.
  const isUnseen: Writer["isUnseen"] = (address) =>
    outbox.isHeld(addressKey(address)) && mirror.get(address)?.id === written.get(addressKey(address));
  const isUntaken = (event: NostrEvent): boolean =>
    outbox.isUnsent(addressKey(addressOf(event))) && !holdings.anyHas(event);
  const isFarAhead = (date: number): boolean => date > seconds(clock) + MAX_AHEAD_SECONDS;

  function earliestDate(address: Address, { current, rival }: Successor): number {
    const afterOthers = Math.max(mirror.publishedAt(address), rival?.created_at ?? -1) + 1;
    if (!current || (isUntaken(current) && isFarAhead(current.created_at + 1))) return afterOthers;
    // No relay has seen a version that is held back, so its successor can take its date.
    return Math.max(afterOthers, current.created_at + (isUnseen(address) ? 0 : 1));
  }

  return {
    isUnseen,
    isMisdated(event) {
      const isOff = isFarAhead(event.created_at) || event.created_at < seconds(clock) - MAX_AGE_SECONDS;
      return isOff && isUntaken(event) && !isFarAhead(mirror.publishedAt(addressOf(event)) + 1);
    },
    async write(address, next) {
      const { current, rival, marks = "", priority } = next;
      const { kind, d = "" } = address;
      const key = addressKey(address);
      const body = { tags: withIdentifier(address, next.body.tags), content: next.body.content };
      const isMerged = policyOf(address, body.tags) !== undefined;
      const wasUnseen = isUnseen(address);
      const earliest = earliestDate(address, next);
      const keepsWrongDate = isFarAhead(earliest);
      // The agent's own state must stay writable, so it goes on from the date that a relay has already accepted.
      if (keepsWrongDate && !isMerged && !d.startsWith("didactyl/")) {
        const date = new Date(Math.min(earliest, 8e12) * 1000).toISOString();
        throw new DidactylError(
          "clock_ahead",
          `Nothing was changed: the current version is dated ${date}, ahead of this clock. Check both clocks.`,
        );
      }
      const wait = earliest - seconds(clock) - (MAX_LEAD_SECONDS + 5);
      if (wait > 0 && !keepsWrongDate) await pause(clock, wait * 1000, stopping);
      const created_at = Math.max(seconds(clock), earliest);
      const parents = [rival ?? [], current ?? []].flat();
      const tags = isMerged ? withLineage(body, parents, name, marks) : body.tags;
      const event = await signer.signEvent({ kind, created_at, tags, content: body.content }, stopping);
      if (mirror.get(address) !== current || wasUnseen !== isUnseen(address)) return undefined;

      const route = { to: DIRECTORY_KINDS.includes(kind) ? "directory" : "own" } as const;
      const notBefore = keepsWrongDate || created_at <= seconds(clock) ? undefined : created_at - MAX_LEAD_SECONDS;
      const parcel = { key, events: [event], route, insist: true, notBefore, priority, guarded: isMerged };
      const bound = current && !isUntaken(current) && mirror.notePublished(address, current.created_at);
      const { report } = await outbox.add([parcel], { ...mirror.row(event), ...bound });
      written.set(key, event.id);
      return { event, report };
    },
  };
}
