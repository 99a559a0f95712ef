import type { Report } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";

/** An error message that is safe to show. Only our own are: a library's may quote a proof, or text by a mint. */
export function safeMessageOf(error: unknown): string {
  return error instanceof DidactylError ? error.message : "The wallet met data that it could not read or store.";
}

/** A time in seconds, as ISO 8601. */
export const dateOf = (time: number): string => new Date(time * 1000).toISOString();

/** A warning for the model if any relay failed to answer a query, or else undefined. */
export function relayCaveat({ answered, failed }: Report): string | undefined {
  if (answered.length > 0 && failed.length === 0) return undefined;
  const relays = failed.map(({ relay }) => relay).join(", ");
  return `${relays ? `${relays} did not answer` : "No relay answered"}, so the wallet may hold more than is shown.`;
}
