import type { Report } from "@didactyl/nostr";
import { DidactylError, isFields, oneLine } from "@didactyl/util";

/** An error message that is safe to show. Only our own are: a library's may quote a proof, or text by a mint. */
export function safeMessageOf(error: unknown): string {
  return error instanceof DidactylError ? error.message : "The wallet met data that it could not read or store.";
}

/**
 * An error in our words, with a mint's, a wallet's or a payee's own beside them. Those are foreign text, so they travel
 * apart as `said`, and a result that has that field is labelled.
 */
export function errorQuoting(code: string, message: string, said?: unknown): DidactylError {
  // A server may quote the request, which holds secrets.
  const words = typeof said === "string" ? oneLine(said.slice(0, 1000).replace(/[\w+/=-]{32,}/g, "…")).trim() : "";
  return Object.assign(new DidactylError(code, message), words && { said: words });
}

export const saidIn = (error: unknown): string | undefined =>
  error instanceof Error && "said" in error && typeof error.said === "string" ? error.said : undefined;

/** Whether a result has a `said` field at any depth. */
export function quotesOthers(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(quotesOthers);
  return isFields(value) && (value.said !== undefined || Object.values(value).some(quotesOthers));
}

/** A time in seconds, as ISO 8601. */
export const dateOf = (time: number): string => new Date(time * 1000).toISOString();

/** A warning for the model if any relay failed to answer a query, or else undefined. */
export function relayCaveat({ answered, failed }: Report): string | undefined {
  if (answered.length > 0 && failed.length === 0) return undefined;
  const relays = failed.map(({ relay }) => relay).join(", ");
  return `${relays ? `${relays} did not answer` : "No relay answered"}, so the wallet may hold more than is shown.`;
}
