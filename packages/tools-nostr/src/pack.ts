import type { Tool, ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { handlesOf } from "@didactyl/nostr/reading";
import { cipherTools } from "./codec/cipher.ts";
import { nip19Tools } from "./codec/nip19.ts";
import { dmTools } from "./dm/send.ts";
import { feedTool } from "./feed/feed.ts";
import { notificationsTool } from "./feed/notifications.ts";
import { threadTool } from "./feed/thread.ts";
import { listTool } from "./lists/manage.ts";
import { createFinder } from "./lookup/finder.ts";
import { createWatchPlanner } from "./lookup/write-relays.ts";
import { memoryCommands } from "./memory/commands.ts";
import { memoryTools } from "./memory/tools.ts";
import { createNoteTexts } from "./notes/texts.ts";
import { noteTools } from "./notes/tools.ts";
import { followTool } from "./people/follow.ts";
import { profileGetTool } from "./people/profile-get.ts";
import { profileSearchTool } from "./people/profile-search.ts";
import { profileTool } from "./people/profile-set.ts";
import { deleteTool } from "./post/delete.ts";
import { postTool } from "./post/post.ts";
import { reactTool } from "./post/react.ts";
import { scheduledTool } from "./post/scheduled.ts";
import { queryTool } from "./query/query.ts";
import { adminContextTool } from "./self/admin-context.ts";
import { keyTools } from "./self/keys.ts";
import { refusingAdmin } from "./shared/as-admin.ts";
import { taskTools } from "./tasks/tools.ts";
import { nip05Tool } from "./web/nip05.ts";
import { relayTools } from "./web/relays.ts";

/** Every tool here is run again after a crash, so each must be idempotent or put its effects in `call.once`. */
const withDefaults = (tool: Tool): Tool => ({ group: "nostr", resumable: true, ...tool });
const needingNip44 = (tool: Tool): Tool => ({ ...tool, needs: ["nip44"] });

/**
 * The tools with which an agent reads and writes Nostr: posts, queries, DMs, profiles, follows and lists, and its
 * encrypted memory, tasks and notes.
 *
 * @example
 * const agent = createAgent({ signer, transport, tools: [nostrTools()] });
 * await agent.start();
 * await agent.call("nostr_post", { content: "gm" });
 */
export function nostrTools(): (host: Host) => ToolSet {
  return (host) => {
    const finder = createFinder(host);
    const memory = memoryTools(host);
    const tasks = taskTools(host);
    const notes = createNoteTexts(host);
    const prepareArguments = handlesOf(host).expand;
    return {
      prepareArguments,
      commands: host.signer.nip44 && memoryCommands(host, { memory, tasks, notes }),
      recall: host.signer.nip44 && memory.recall,
      prompt: memory.prompt,
      promptHolds: memory.promptHolds,
      relaysOf: createWatchPlanner(host),
      tools: [
        postTool(host, finder),
        queryTool(host, finder),
        profileGetTool(host, finder),
        feedTool(host, finder),
        threadTool(host, finder),
        notificationsTool(host, finder),
        profileSearchTool(host, finder),
        refusingAdmin(profileTool(host)),
        followTool(host),
        refusingAdmin(listTool(host)),
        reactTool(host, finder),
        refusingAdmin(deleteTool(host, finder)),
        scheduledTool(host),
        ...cipherTools(host),
        ...nip19Tools(host),
        nip05Tool(host),
        ...relayTools(host),
        adminContextTool(host, finder),
        ...dmTools(host).map(refusingAdmin),
        ...keyTools(host),
        // Memory, tasks and notes are stored encrypted.
        ...[...memory.tools, ...tasks.tools, ...noteTools(host, notes)].map(needingNip44),
      ].map((tool) => withDefaults({ ...tool, prepareArguments })),
      groups: {
        feed: "feed, threads, notifications, people by name",
        memory: "forgetting, tasks, notes",
        settings: "config records",
        nostr: "your profile, follows, lists, reactions, deletion, scheduled posts, encryption, NIP-19, NIP-05, relays",
        self: "your own keys, the admin's profile and notes",
      },
    };
  };
}
