// What set-up and `doctor` find out about a relay before anyone relies on it for DMs. Some relays take every DM and
// hand none out, so only a round trip proves one.

import { type Report, type Transport, tagValues } from "@didactyl/nostr";
import type { Curve, NostrEvent } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { type Clock, DAY, MINUTE, seconds, systemClock, within } from "@didactyl/util";

const TIMEOUT_MS = 10_000;
const REASON_LENGTH = 240;

const PROBLEMS = {
  unreachable: "cannot be reached",
  withholds: "withholds DMs",
  limited: "is limiting this address for now",
  refuses: "refuses DMs",
  loses: "does not deliver DMs",
};

/** Why a DM did not come back. */
export interface InboxFault {
  problem: keyof typeof PROBLEMS;
  /** In the relay's own words, if it gave any. */
  reason: string;
  /** Both, to follow the relay's name: "withholds DMs (auth-required: …)". */
  text: string;
}

export interface InboxTrialOptions {
  /** For each step. Ten seconds by default. */
  timeoutMs?: number;
  clock?: Clock;
  curve?: Curve;
}

function fault(problem: InboxFault["problem"], said: string): InboxFault {
  const reason = said.slice(0, REASON_LENGTH).replace(/\p{C}+/gu, " ");
  return { problem, reason, text: `${PROBLEMS[problem]} (${reason})` };
}

/** `refusal` is the problem if the relay has said no. */
function faultIn({ failed: [failure] }: Report, transport: Transport, refusal: "withholds" | "refuses") {
  if (!failure) return undefined;
  const [status] = transport.status();
  const isLate = /^(cancelled|timed out)$/.test(failure.reason);
  const reason = isLate ? "no answer in time" : failure.reason;
  if (status?.state !== "connected") return fault("unreachable", reason);
  if (/\brate[- ]?limit|\bslow down\b/i.test(reason)) return fault("limited", reason);
  if (isLate) return fault("loses", reason);
  return fault(refusal, reason);
}

/**
 * Sends a DM through the one relay of an open transport, whose signer is its reader. The DM must reach a subscription,
 * and then be found among the stored events. It costs one write, and none if the relay will not show DMs.
 *
 * @example
 * const fault = await tryRoundTrip(transport, giftWrap);
 */
export async function tryRoundTrip(
  transport: Transport,
  dm: NostrEvent,
  { timeoutMs = TIMEOUT_MS, clock = systemClock }: InboxTrialOptions = {},
): Promise<InboxFault | undefined> {
  // No other kind is named, since strfry would then leave DMs out and not ask us to sign in.
  const filter = { kinds: [dm.kind], "#p": tagValues(dm, "p"), ids: [dm.id] };
  async function timed<Value>(request: (options: { signal: AbortSignal }) => Promise<Value>): Promise<Value> {
    const controller = new AbortController();
    const cancel = clock.after(timeoutMs, () => controller.abort());
    return request(controller).finally(cancel);
  }
  const read = () => timed(({ signal }) => transport.query([filter], { signal }));

  // A query comes first, because it signs in if the relay demands that, and is told why it was refused.
  const closed = faultIn(await read(), transport, "withholds");
  if (closed) return closed;

  let [listening, arrived] = [(_: true): void => {}, (_: true): void => {}];
  const isListening = new Promise<true>((resolve) => (listening = resolve));
  const hasArrived = new Promise<true>((resolve) => (arrived = resolve));
  const stop = transport.subscribe({
    filter: () => filter,
    onCaughtUp: () => listening(true),
    onEvent: () => arrived(true),
  });
  try {
    if (!(await within(clock, timeoutMs, isListening)))
      return fault("loses", transport.status()[0]?.reason ?? "it did not answer a subscription");
    const refused = faultIn(await timed(({ signal }) => transport.publish(dm, { signal })), transport, "refuses");
    if (refused) return refused;
    if (!(await within(clock, timeoutMs, hasArrived))) return fault("loses", "it took one, which never came back");
  } finally {
    stop();
  }
  const stored = await read();
  if (stored.events.length > 0) return undefined;
  return faultIn(stored, transport, "withholds") ?? fault("loses", "it keeps none for a reader who is away");
}

/**
 * Proves the one relay of a transport that is not yet open, with a gift wrap between throwaway keys. The wrap holds
 * nothing and expires in ten minutes.
 *
 * @example
 * const fault = await tryInbox(relayPool([url]));
 * if (fault) console.warn(`${url} ${fault.text}.`);
 */
export async function tryInbox(transport: Transport, options: InboxTrialOptions = {}): Promise<InboxFault | undefined> {
  const { clock = systemClock, curve } = options;
  const throwaway = () => keySigner(crypto.getRandomValues(new Uint8Array(32)), { curve });
  const [sender, signer] = [throwaway(), throwaway()];
  const reader = await signer.getPublicKey();
  const wrap = await sender.signEvent({
    kind: 1059,
    // Clients backdate their wraps, and some relays refuse those.
    created_at: seconds(clock) - DAY,
    tags: [
      ["p", reader],
      ["expiration", String(seconds(clock) + 10 * MINUTE)],
    ],
    content: await sender.nip44.encrypt(reader, "{}"),
  });
  transport.open({ signer, curve });
  return tryRoundTrip(transport, wrap, options).finally(() => transport.close());
}
