import { backoff, DidactylError, pause } from "@didactyl/util";
import { tagValues } from "../events.ts";
import type { Runtime } from "../runtime.ts";
import { isSignerAway } from "../signer-errors.ts";
import { GIFT_WRAP, LEGACY_DM, type Protocol, unseal, unwrap } from "./envelope.ts";
import { type OpenedWrap, WRAP_LOOK_BACK } from "./inbox.ts";

export interface AnswerSearch {
  protocol: Protocol;
  /** In seconds. */
  since: number;
  /**
   * Wait for every relay that is up, and ask again those that fail. After another runtime that matters, since the
   * quickest relay may be the one that was refusing its writes.
   */
  thorough?: boolean;
  /** Wraps that need not be opened. */
  isKnown(id: string): Promise<boolean>;
  /** For a known wrap, the `answers` that were reported when it was opened. */
  answersIn?(id: string): Promise<string[] | undefined>;
  /** As for the inbox, but only for our own copies. */
  onOpened?(wrap: OpenedWrap): Promise<void>;
}

const THOROUGH_ATTEMPTS = 6;
const THOROUGH_MS = 30 * 60_000;

/**
 * The ids of the messages that this key has answered, by the `e` tags of its DMs. Rejects if no relay answers.
 *
 * @example
 * const ids = await answeredOnRelays(network, { protocol: "nip17", since, isKnown: async () => false });
 */
export async function answeredOnRelays(runtime: Omit<Runtime, "storage">, search: AnswerSearch): Promise<string[]> {
  const { pubkey, transport, clock, stopping } = runtime;
  const { protocol, since, isKnown } = search;
  const filter =
    protocol === "nip04"
      ? { kinds: [LEGACY_DM], authors: [pubkey], since }
      : { kinds: [GIFT_WRAP], "#p": [pubkey], since: Math.max(0, since - WRAP_LOOK_BACK) };
  const all = transport.status();
  const inboxes = all.flatMap(({ url, withholdsDms }) => (withholdsDms === undefined ? url : []));
  const relays = inboxes.length < all.length ? inboxes : undefined;
  const options = { page: true, signal: stopping, ...(search.thorough && { patient: true, deadlineMs: THOROUGH_MS }) };
  let { events, answered, failed } = await transport.query([filter], { ...options, relays });
  for (let attempts = 1; search.thorough && attempts < THOROUGH_ATTEMPTS; attempts++) {
    // A relay that is down gets one more chance, as it may just be reconnecting.
    const up = transport.status().flatMap(({ url, state }) => (state !== "down" || attempts === 1 ? url : []));
    const again = failed.flatMap(({ relay, temporary }) => (temporary && up.includes(relay) ? relay : []));
    if (again.length === 0) break;
    await pause(clock, backoff(attempts), stopping);
    const more = await transport.query([filter], { ...options, relays: again });
    events = [...new Map([...events, ...more.events].map((event) => [event.id, event])).values()];
    [answered, failed] = [[...answered, ...more.answered], more.failed];
  }
  const withholding = transport.status().flatMap(({ url, withholdsDms }) => (withholdsDms === undefined ? [] : url));
  const isInbox = (relay: string): boolean => !withholding.includes(relay);
  // Only a temporary failure is worth waiting for. If every relay refuses for good, we go on with no ids.
  const silent = failed.flatMap(({ relay, temporary }) => (temporary && isInbox(relay) ? relay : []));
  const heard = answered.filter(isInbox).length;
  // One relay that lags behind must not speak for several that are only busy.
  const busy = transport.status().filter(({ url, state }) => state === "connected" && silent.includes(url)).length;
  if ((heard === 0 && silent.length > 0) || (search.thorough && busy > heard)) {
    throw new DidactylError("no_relay", "Too few relays could say which messages were already answered.");
  }
  if (protocol === "nip04") return events.flatMap((event) => tagValues(event, "e"));
  const ids: string[] = [];
  for (const wrap of events) {
    if (await isKnown(wrap.id)) {
      ids.push(...((await search.answersIn?.(wrap.id)) ?? []));
      continue;
    }
    try {
      const seal = await unwrap(runtime, wrap);
      const rumor = seal?.pubkey === pubkey ? await unseal(runtime, seal) : undefined;
      const answers = rumor && tagValues(rumor, "e");
      ids.push(...(answers ?? []));
      if (answers) await search.onOpened?.({ id: wrap.id, createdAt: wrap.created_at, answers, own: rumor });
    } catch (error) {
      if (isSignerAway(error)) throw error;
    }
  }
  return ids;
}
