import { codeOf } from "@didactyl/util";

/**
 * Whether work failed only because a remote signer is away, and so should wait and be tried again.
 *
 * @example
 * if (isSignerAway(error)) retryLater();
 */
export function isSignerAway(error: unknown): boolean {
  return codeOf(error) === "signer_unavailable";
}
