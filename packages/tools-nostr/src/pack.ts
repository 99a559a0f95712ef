import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { cipherTools } from "./codec/cipher.ts";
import { nip19Tools } from "./codec/nip19.ts";
import { dmTools } from "./dm/send.ts";
import { listTool } from "./lists/manage.ts";
import { eventFinder } from "./lookup/finder.ts";
import { memoryTools } from "./memory/tools.ts";
import { noteTools } from "./notes/tools.ts";
import { followTool } from "./people/follow.ts";
import { profileGetTool } from "./people/profile-get.ts";
import { profileTool } from "./people/profile-set.ts";
import { deleteTool } from "./post/delete.ts";
import { postTool } from "./post/post.ts";
import { reactTool } from "./post/react.ts";
import { queryTool } from "./query/query.ts";
import { adminContextTool } from "./self/admin-context.ts";
import { keyTools } from "./self/keys.ts";
import { taskTools } from "./tasks/tools.ts";
import { nip05Tool } from "./web/nip05.ts";
import { relayTools } from "./web/relays.ts";

/** The tools with which an agent reads and writes Nostr. Pass the result to `createAgent` among its `tools`. */
export function nostrTools(): (host: Host) => ToolSet {
  return (host) => {
    const finder = eventFinder(host);
    const memory = memoryTools(host);
    return {
      prompt: memory.prompt,
      promptHolds: memory.promptHolds,
      tools: [
        postTool(host, finder),
        queryTool(host, finder),
        profileGetTool(host, finder),
        profileTool(host),
        followTool(host),
        listTool(host),
        reactTool(host, finder),
        deleteTool(host, finder),
        ...cipherTools(host),
        ...nip19Tools(host),
        nip05Tool(host),
        ...relayTools(host),
        adminContextTool(host, finder),
        ...dmTools(host),
        ...keyTools(host),
        ...memory.tools,
        ...taskTools(host),
        ...noteTools(host),
      ],
      groups: {
        memory: "forgetting, tasks, notes",
        settings: "config records",
        nostr: "your profile, follows, lists, reactions, deletion, encryption, NIP-19, NIP-05, relays",
        self: "your own keys, the admin's profile and notes",
      },
    };
  };
}
