import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { dmTools } from "./dm/send.ts";
import { keyTools } from "./self/keys.ts";

/** The tools with which an agent reads and writes Nostr. Pass the result to `createAgent` among its `tools`. */
export function nostrTools(): (host: Host) => ToolSet {
  return (host) => ({
    tools: [...dmTools(host), ...keyTools(host)],
    groups: { nostr: "posts, searches, DMs and profiles", self: "your own keys and identity" },
  });
}
