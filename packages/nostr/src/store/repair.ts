// Sends a relay the events that it lacks, behind all other traffic.
//
// A relay can lose events unnoticed. So a check asks it by id (NIP-01) for a sample of what it is known to hold, and if
// that is gone, sync.ts reads the relay in full again.

import type { NostrEvent } from "@didactyl/signer-interface";
import { ownRelayUrls } from "../address.ts";
import { newestFirst } from "../events.ts";
import type { Network } from "../network.ts";
import { meaningOf } from "../relay/reasons.ts";
import type { Holdings } from "./holdings.ts";
import { addressKey, addressOf, type Mirror } from "./mirror.ts";

/** A refill stops after this many refusals. */
const MAX_REFUSALS = 3;
/** A day's worth of checks. */
const MAX_SKIPPED = 288;

export interface Repair {
  /**
   * Asks for the smallest event that the relay held. `thorough` also asks for the newest, which a relay that was put
   * back from a backup lacks.
   */
  check(relay: string, thorough: boolean): Promise<"kept" | "lost" | "unknown">;
  /** Sends what it lacks. A `routine` refill is skipped more often the longer the relay has been refusing. */
  refill(relay: string, routine?: boolean): Promise<void>;
}

export interface RepairParts {
  mirror: Mirror;
  holdings: Holdings;
  /** Whether the event can go to the relay without replacing a version that has not been merged. */
  maySend(event: NostrEvent, relay: string): Promise<boolean>;
}

interface RelayRecord {
  /** It failed the last check. One that accepts events and keeps none is refilled only once. */
  failedCheck: boolean;
  /** The ids of the events that it has refused for good. */
  unwanted: Set<string>;
  /** Refills in a row in which it took nothing, and the routine ones to skip for that. */
  fruitless: number;
  toSkip: number;
  /** Moves on, so that events which it will not take do not block the rest. */
  first: number;
  /** Ends with the last refill that was asked for. */
  work: Promise<void>;
  /** That one has not begun yet, so no other is needed. */
  isWaiting: boolean;
}

export function createRepair({ transport, outbox, stopping }: Network, parts: RepairParts): Repair {
  const { mirror, holdings, maySend } = parts;
  const records = new Map<string, RelayRecord>();

  function recordOf(relay: string): RelayRecord {
    const record = records.get(relay) ?? {
      failedCheck: false,
      unwanted: new Set(),
      fruitless: 0,
      toSkip: 0,
      first: 0,
      work: Promise.resolve(),
      isWaiting: false,
    };
    records.set(relay, record);
    return record;
  }

  async function send(relay: string, record: RelayRecord): Promise<void> {
    record.isWaiting = false;
    const isDue = (event: NostrEvent): boolean =>
      mirror.get(addressOf(event)) === event &&
      ownRelayUrls(transport).includes(relay) &&
      !holdings.has(relay, event) &&
      !record.unwanted.has(event.id) &&
      // The outbox is still offering such a version to every relay.
      !(outbox.isUnsent(addressKey(addressOf(event))) && !holdings.anyHas(event));
    const lacking = mirror.all().filter(isDue);
    const first = record.first % Math.max(1, lacking.length);
    let [taken, failed] = [0, 0];
    for (const event of [...lacking.slice(first), ...lacking.slice(0, first)]) {
      if (failed >= MAX_REFUSALS || stopping.aborted) break;
      if (!isDue(event) || !(await maySend(event, relay)) || !isDue(event)) continue;
      const report = await transport.publish(event, {
        relays: [relay],
        priority: "background",
        signal: stopping,
        // It waits out a write limit, and may no longer be needed by then.
        onDelay() {},
        beforeSending: async () => (isDue(event) ? undefined : "it is no longer needed"),
      });
      const [failure] = report.failed;
      if (!failure) {
        holdings.saw(relay, event);
        taken++;
      } else if (meaningOf(failure.reason) === "deleted") record.unwanted.add(event.id);
      else if (isDue(event)) failed++;
    }
    record.first = first + failed;
    record.fruitless = failed > 0 && taken === 0 ? record.fruitless + 1 : 0;
    record.toSkip = Math.min(MAX_SKIPPED, Math.floor(2 ** (record.fruitless - 3)));
  }

  return {
    async check(relay, thorough) {
      const record = recordOf(relay);
      const held = mirror.all().filter((event) => holdings.has(relay, event));
      const [smallest] = held.toSorted((a, b) => a.content.length - b.content.length || a.tags.length - b.tags.length);
      const [newest] = thorough ? held.toSorted(newestFirst) : [];
      const ids = [...new Set([smallest?.id ?? [], newest?.id ?? []].flat())];
      if (ids.length === 0) return "unknown";
      const { events, answered } = await transport.query([{ ids }], { relays: [relay] });
      if (answered.length === 0) return "unknown";
      // One that was replaced meanwhile is not missed.
      const isMissing = (event: NostrEvent): boolean =>
        ids.includes(event.id) && mirror.get(addressOf(event)) === event && !events.some(({ id }) => id === event.id);
      const failedBefore = record.failedCheck;
      record.failedCheck = held.some(isMissing);
      if (!record.failedCheck) return "kept";
      if (failedBefore && !thorough) return "unknown";
      // That it refuses some events must not delay the rest.
      record.toSkip = 0;
      return "lost";
    },
    refill(relay, routine = false) {
      const record = recordOf(relay);
      if (routine && record.toSkip-- > 0) return Promise.resolve();
      if (record.isWaiting) return record.work;
      record.isWaiting = true;
      record.work = record.work.catch(() => {}).then(() => send(relay, record));
      return record.work;
    },
  };
}
