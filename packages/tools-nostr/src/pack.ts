import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { dmTools } from "./dm/send.ts";
import { eventFinder } from "./lookup/finder.ts";
import { memoryTools } from "./memory/tools.ts";
import { noteTools } from "./notes/tools.ts";
import { followTool } from "./people/follow.ts";
import { profileGetTool } from "./people/profile-get.ts";
import { postTool } from "./post/post.ts";
import { queryTool } from "./query/query.ts";
import { keyTools } from "./self/keys.ts";
import { taskTools } from "./tasks/tools.ts";

/** The tools with which an agent reads and writes Nostr. Pass the result to `createAgent` among its `tools`. */
export function nostrTools(): (host: Host) => ToolSet {
  return (host) => {
    const finder = eventFinder(host);
    const memory = memoryTools(host);
    return {
      prompt: memory.prompt,
      tools: [
        postTool(host, finder),
        queryTool(host, finder),
        profileGetTool(host, finder),
        followTool(host),
        ...dmTools(host),
        ...keyTools(host),
        ...memory.tools,
        ...taskTools(host),
        ...noteTools(host),
      ],
      groups: {
        memory: "forgetting, tasks, notes",
        settings: "config records",
        nostr: "posts, searches, DMs and profiles",
        self: "your own keys and identity",
      },
    };
  };
}
