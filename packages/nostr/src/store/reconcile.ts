// Decides what becomes of each version that a relay shows. One that was made from the mirror's takes its place, and an
// ancestor is ignored. Any other is a rival: it is saved, and then merged by its address's policy.

import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type KeyedQueue, messageOf, onAbort, timerSlot } from "@didactyl/util";
import { newestFirst } from "../events.ts";
import type { Network } from "../network.ts";
import { isSignerAway } from "../signer-errors.ts";
import { selfCipher } from "./cipher.ts";
import { descentOf, lineageOf, type Source } from "./lineage.ts";
import type { Merged } from "./merge.ts";
import { type Address, addressKey, addressOf, type Mirror } from "./mirror.ts";
import { type Policy, policyOf } from "./policy.ts";
import type { Rival, Rivals } from "./rivals.ts";
import type { Successor } from "./writer.ts";

const LONGEST_RETRY_MS = 10 * 60_000;

export interface Reconciler {
  take(event: NostrEvent, source: Source): Promise<void>;
  /** Merges the address's rivals now. Call it with the address locked. */
  settle(address: Address): Promise<void>;
  /** Merges all rivals, and tries again later if that fails. */
  settleAll(): Promise<void>;
}

interface Parts {
  mirror: Mirror;
  rivals: Rivals;
  locks: KeyedQueue;
  /** The newer version always wins. */
  isGuest: boolean;
  /** Puts a new version in force. False if the mirror's has changed meanwhile. */
  commit(address: Address, next: Successor): Promise<boolean>;
  announce(event: NostrEvent): void;
  /** An address has no rival left, so relays may be sent its version. */
  onSettled(): void;
}

const policyFor = (a: NostrEvent, b: NostrEvent): Policy | undefined => policyOf(addressOf(a), [...a.tags, ...b.tags]);
const nameOf = ({ kind, d }: Address): string => (d ? JSON.stringify(d) : `my kind ${kind} list`);

export function createReconciler(network: Network, parts: Parts): Reconciler {
  const { storage, outbox, clock, warn, stopping } = network;
  const { mirror, rivals, locks, commit, announce } = parts;
  const retry = timerSlot(clock);
  let failures = 0;
  onAbort(stopping, retry.clear);

  async function accept(event: NostrEvent): Promise<void> {
    if (!mirror.isNewer(event)) return;
    const key = addressKey(addressOf(event));
    mirror.set(event);
    // Listeners run before the write ends, so that the relays of a new relay list are in use as soon as the mirror
    // shows it.
    const saved = storage.write(mirror.row(event));
    if (outbox.isUnsent(key)) outbox.cancel(key);
    announce(event);
    await saved;
  }

  async function take(event: NostrEvent, source: Source): Promise<void> {
    const address = addressOf(event);
    const ours = mirror.get(address);
    if (ours?.id === event.id || event.created_at <= mirror.deletedUntil(address)) return;
    const policy = ours && policyFor(ours, event);
    if (!ours || !policy || parts.isGuest) return accept(event);
    if (rivals.knows(event)) return;
    const [newer = ours, older = event] = [ours, event].sort(newestFirst);
    const descent = descentOf(ours, event, source);
    if (descent?.heir === newer && descent.certain) return accept(event);
    if (policy !== "owner" || descent?.heir === older) {
      // Also if the disk is full, since the rival is known by then and would not be taken again.
      return rivals.add(event, source, false).finally(() => void settleAll());
    }
    if (descent && lineageOf(older).isOthers) return accept(event);
    await displace(ours, event, source);
  }

  async function displace(ours: NostrEvent, theirs: NostrEvent, source: Source): Promise<void> {
    const oursWins = newestFirst(ours, theirs) < 0;
    const saved = rivals.add(oursWins ? theirs : ours, source, true);
    if (oursWins) announce(ours);
    await Promise.all([saved, accept(theirs)]);
    if (!oursWins && rivals.knows(theirs)) await rivals.remove(theirs);
  }

  async function settleOne(address: Address, { event: rival, source }: Rival): Promise<void> {
    const current = mirror.get(address);
    const policy = current && policyFor(current, rival);
    if (!current || !policy || current.id === rival.id) return accept(rival).then(() => rivals.remove(rival));
    const descent = descentOf(current, rival, source);
    if (policy === "owner" && !descent) return displace(current, rival, source);
    const { merge } = await import("./merge.ts");
    let merged: Merged;
    try {
      merged = await merge(selfCipher(network), policy, [current, rival], descent);
    } catch (error) {
      if (isSignerAway(error) || stopping.aborted) throw error;
      const [, older = rival] = [current, rival].sort(newestFirst);
      const row = `unmerged/${older.id}`;
      await storage.write({ [row]: JSON.stringify(older) });
      const outcome = `The newer is in force, and the other is in local storage as "${row}".`;
      warn("store", `Two versions of ${nameOf(address)} could not be read as one. ${outcome}`);
      merged = { extras: [] };
    }
    for (const { address: other, body } of merged.extras) {
      const isNew = !mirror.get(other) && (await commit(other, { body, current: undefined }));
      if (isNew && policy === "whole") {
        warn("store", `There were two versions of ${nameOf(address)}. The older is kept as ${nameOf(other)}.`);
      }
    }
    if (mirror.get(address) !== current) return;
    const { body, marks } = merged;
    if (!body) await accept(rival);
    else if (!(await commit(address, { body, marks, current, rival }))) return;
    await rivals.remove(rival);
  }

  async function settle(address: Address): Promise<void> {
    const next = (): Rival | undefined => rivals.of(address).find(({ displaced }) => !displaced);
    if (!next()) return;
    for (let rival = next(); rival; rival = next()) {
      stopping.throwIfAborted();
      await settleOne(address, rival);
    }
    parts.onSettled();
  }

  async function settleAll(): Promise<void> {
    const addresses = rivals.all().flatMap(({ event, displaced }) => (displaced ? [] : [addressOf(event)]));
    try {
      await Promise.all(addresses.map((address) => locks.run(addressKey(address), () => settle(address))));
      failures = 0;
    } catch (error) {
      if (stopping.aborted || retry.isSet()) return;
      if (failures === 0) warn("waiting", `Merging will be tried again. ${messageOf(error)}`);
      retry.set(backoff(2 + failures++, LONGEST_RETRY_MS), () => void settleAll());
    }
  }

  return { take, settle, settleAll };
}
