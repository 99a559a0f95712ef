// The agent's end of remote control over Nostr: who is heard. All else is loaded when an admin first writes.
import { MAX_CLOCK_SKEW, type Network } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { keyedQueue, messageOf, seconds } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import type { Seen } from "../intake/seen.ts";
import type { Uses } from "../services.ts";
import { REMOTE_CONTROL } from "./kind.ts";
import type { NostrServers } from "./nostr-servers.ts";

export interface ListenerParts extends Uses<"people"> {
  agent: Agent;
  network: Network;
  seen: Seen;
  isActive(): boolean;
  secrets: string[] | undefined;
}

/** Returns a function that ends the listening. */
export function listenOnNostr({ agent, network, people, seen, isActive, secrets }: ListenerParts): () => void {
  const { pubkey, transport, storage, clock, warn } = network;
  const queue = keyedQueue();
  const mayControl = (key: string): boolean => isActive() && people.tierOf(key) === "admin";
  let servers: Promise<NostrServers> | undefined;

  async function hear(event: NostrEvent, relay: string): Promise<void> {
    if (Math.abs(event.created_at - seconds(clock)) > MAX_CLOCK_SKEW) return;
    servers ??= import("./nostr-servers.ts").then((loaded) => loaded.nostrServers(agent, network, mayControl, secrets));
    // Anyone can publish an admin's event again, also after a restart, and that must not make us write.
    const isRepeat = await seen.has(event.id);
    // On a full disk the admin needs the status most, and the protocol itself runs no call twice.
    if (!isRepeat) await storage.write(seen.passedRow(event.id, { createdAt: event.created_at })).catch(() => {});
    await (await servers).hear(event, relay, isRepeat);
  }

  const unsubscribe = transport.subscribe({
    filter: () => ({ kinds: [REMOTE_CONTROL], "#p": [pubkey] }),
    liveOnly: true,
    wants: (event) => mayControl(event.pubkey),
    onEvent: (event, { relay }) =>
      mayControl(event.pubkey)
        ? queue.run("", () => hear(event, relay)).catch((error) => warn("remote", messageOf(error)))
        : undefined,
  });
  return () => {
    unsubscribe();
    void servers?.then(
      ({ stop }) => stop(),
      () => {},
    );
  };
}
