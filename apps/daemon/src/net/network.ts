import type { ToolPack } from "@didactyl/agent";
import type { Host } from "@didactyl/nostr";
import { type AddressGuard, addressGuard, type GuardOptions } from "./guard.ts";

/** Network access for URLs that come from the model or from other people's events. See guard.ts. */
export interface GuardedNetwork {
  guard: AddressGuard;
  fetch: typeof fetch;
  /** A pack with no tools. Through it the guard reads the agent's Blossom servers and mints, which are exempt. */
  pack: ToolPack;
}

/** `configured` lists the hosts and URLs that the owner chose, which may have private addresses. */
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
