// What a relay means by the reason in an OK or a CLOSED. NIP-01 gives it a prefix such as `blocked:`. Relays add
// prefixes of their own, and strfry puts `ERROR: ` in front of the real one.

import type { Failure } from "../transport.ts";

/** Why a request failed, and whether trying again soon may help. Undefined means that it succeeded. */
export type Refusal = Omit<Failure, "relay"> | undefined;

const PREFIXED = (names: string): RegExp => new RegExp(`^\\s*(error:\\s*)?(${names})\\b`, "i");

/** The first that matches decides. */
const MEANINGS = [
  // The relay has this event, or a newer version of it.
  ["stored", PREFIXED("duplicate|replaced")],
  ["deleted", PREFIXED("deleted")],
  // A ban of us, not of something in one event.
  ["banned", PREFIXED("(blocked: |restricted: )?(you are |ip )?banned(?! (word|phrase|term|content|link|kind|event))")],
  ["auth", PREFIXED("auth-required")],
  ["rate", /\brate[- ]?limit|\bslow down\b|\btoo many (events|notes|writes)\b/i],
  ["date", /\b(created_at|timestamp|creation date|too (old|(far|much) (off|in the (past|future))))\b/i],
  ["restricted", PREFIXED("restricted")],
  ["refused", PREFIXED("blocked|invalid|pow|mute|unsupported|payment-required|bad req")],
] as const;

export type Meaning = (typeof MEANINGS)[number][0] | "unknown";

/**
 * What kind of refusal a relay's reason is.
 *
 * @example
 * meaningOf("ERROR: rate-limited: slow down"); // "rate"
 */
export function meaningOf(reason = ""): Meaning {
  return MEANINGS.find(([, pattern]) => pattern.test(reason))?.[0] ?? "unknown";
}

/** An unknown or missing prefix counts as temporary, so that we try again. */
export function refusalOf(reason: string): NonNullable<Refusal> {
  const temporary = ["auth", "rate", "unknown"].includes(meaningOf(reason));
  return { reason: reason || "refused with no reason", temporary };
}

/** Whether signing in (NIP-42) may change the relay's mind. */
export const wantsSignIn = (refusal: Refusal): boolean => ["auth", "restricted"].includes(meaningOf(refusal?.reason));
