import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { dmTools } from "./dm/send.ts";
import { eventFinder } from "./lookup/finder.ts";
import { followTool } from "./people/follow.ts";
import { profileGetTool } from "./people/profile-get.ts";
import { postTool } from "./post/post.ts";
import { queryTool } from "./query/query.ts";
import { keyTools } from "./self/keys.ts";

/** The tools with which an agent reads and writes Nostr. Pass the result to `createAgent` among its `tools`. */
export function nostrTools(): (host: Host) => ToolSet {
  return (host) => {
    const finder = eventFinder(host);
    return {
      tools: [
        postTool(host, finder),
        queryTool(host, finder),
        profileGetTool(host, finder),
        followTool(host),
        ...dmTools(host),
        ...keyTools(host),
      ],
      groups: { nostr: "posts, searches, DMs and profiles", self: "your own keys and identity" },
    };
  };
}
