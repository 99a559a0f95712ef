import type { ToolPack } from "@didactyl/agent";
import type { Host } from "@didactyl/nostr";
import { type AddressGuard, addressGuard, type GuardOptions } from "./guard.ts";

/** The way to addresses that come from the model or from other people's events. */
export interface GuardedNetwork {
  guard: AddressGuard;
  fetch: typeof fetch;
  /** Has no tools. Given to the agent, it lets the guard see the Blossom servers and mints that are in force. */
  pack: ToolPack;
}

/** `configured` holds the hosts and URLs that may be private. */
export function guardedNetwork(configured: string[], resolve?: GuardOptions["resolve"]): GuardedNetwork {
  let host: Host | undefined;
  const guard = addressGuard({
    resolve,
    allowed() {
      const { blossomServers = [], mints = [] } = host?.settings() ?? {};
      return [...configured, ...blossomServers, ...mints];
    },
  });
  let loaded: Promise<typeof fetch> | undefined;
  return {
    guard,
    async fetch(input, init) {
      // The HTTP client is large, and many agents never fetch.
      loaded ??= import("./connector.ts").then(({ fetchThrough }) => fetchThrough(guard));
      return (await loaded)(input, init);
    },
    pack(given) {
      host = given;
      return { tools: [] };
    },
  };
}
