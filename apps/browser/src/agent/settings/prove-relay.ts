import { tryInbox } from "@didactyl/agent/settings";
import { relayPool } from "@didactyl/nostr";

/** Rejects unless a DM comes back from the relay, which the agent is about to list as an inbox. */
export async function proveRelay(url: string): Promise<void> {
  const fault = await tryInbox(relayPool([url], { WebSocket }));
  if (!fault) return;
  throw new Error(
    `${url} ${fault.text}, so it was not added. To add it untested, send "/relays add ${url}" in the chat.`,
  );
}
