import { tryInbox } from "@didactyl/agent/settings";
import { curve } from "../curve.ts";
import { printable } from "../terminal/text.ts";
import { nodeTransport } from "../transport.ts";

/**
 * Proves each of the `chosen` relays that is not `current` already, says which failed, and gives those to save.
 * If none works, the network or the clock is the likelier cause, so all are saved.
 */
export async function proveInboxes(
  chosen: string[],
  current: string[],
  say: (text: string) => void,
): Promise<string[]> {
  const added = chosen.filter((url) => !current.includes(url));
  if (added.length === 0) return chosen;
  say(`Sending a test DM through ${added.join(", ")}…`);
  const faults = await Promise.all(added.map((url) => tryInbox(nodeTransport([url]), { curve })));
  const failed = added.filter((_, at) => faults[at]);
  const kept = chosen.filter((url) => !failed.includes(url));
  const lines = added.map((url, at) => `${url} ${faults[at]?.text ?? "delivers DMs"}.`);
  if (kept.length === 0) lines.push("No relay passed, but your choice is saved. Mend that, and then run doctor.");
  else if (failed.length > 0) lines.push(`Left out ${failed.join(", ")}. With --no-check, every relay is kept.`);
  say(printable(lines.join("\n")));
  return kept.length > 0 ? kept : chosen;
}
