import type { Report } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";

/** Only our own messages are shown. A library's may quote a proof, or text by a mint. */
export function troubleOf(error: unknown): string {
  return error instanceof DidactylError ? error.message : "The wallet met data that it could not read or store.";
}

export function silenceIn({ answered, failed }: Report): string | undefined {
  if (answered.length > 0 && failed.length === 0) return undefined;
  const relays = failed.map(({ relay }) => relay).join(", ");
  return `${relays ? `${relays} did not answer` : "No relay answered"}, so the wallet may hold more than is shown.`;
}
