import { defineTool, type Tool } from "@didactyl/core";
import { startOf } from "@didactyl/util";
import * as z from "zod";
import { addressOf, parseGroup } from "../../settings/groups.ts";
import type { RoomsOnDemand } from "./on-demand.ts";

const MAX_REASON_CHARACTERS = 300;
/** A link may end in its invite code. */
const INVITE = /\?(?:invite|code)=/;
const NOT_LISTED = "The relay does not list me as a member yet. One of the group's admins may have to add me.";

const named = {
  group: z.string().trim().min(1).max(2000).describe("host'id, an naddr, or the id"),
  relay: z.string().trim().optional().describe("The group's relay, if `group` is only the id"),
};

/** The tools with which the admin has the agent join and leave NIP-29 groups. A relay's words are foreign text. */
export function groupTools({ load }: Pick<RoomsOnDemand, "load">): Tool[] {
  const common = {
    group: "chats",
    reads: ["foreign", "private"],
    needs: ["nip44"],
    resumable: true,
  } satisfies Partial<Tool>;
  return [
    defineTool({
      ...common,
      name: "group_join",
      description: "Join a NIP-29 group chat. You then answer there when you are mentioned.",
      input: z.object({ ...named, code: z.string().trim().max(200).optional().describe("An invite code") }),
      effect: ({ group, relay }) => ({
        effect: "control",
        detail: addressOf(parseGroup(group.split(INVITE)[0] ?? "", relay)),
      }),
      describe: () => ({ summary: "join a group", arguments: { group: "Group", relay: "Relay", code: "Invite code" } }),
      async run(input, call) {
        const [link = "", invite] = input.group.split(INVITE);
        const group = parseGroup(link, input.relay);
        const { failure, isStored, isListed } = await (await load()).groups.join(group, input.code || invite);
        call.reads(failure ? ["foreign"] : []);
        const reason = failure && startOf(failure.reason, MAX_REASON_CHARACTERS);
        if (!isStored) return { success: false, error: `I have not joined. ${group.relay}: ${reason}` };
        if (failure) return { ...group, pending: `My request is waiting. The relay says: ${reason}` };
        return { ...group, ...(isListed === false && { pending: NOT_LISTED }) };
      },
    }),
    defineTool({
      ...common,
      name: "group_leave",
      description: "Leave a NIP-29 group chat. If you name none that you are in, the error lists those.",
      input: z.object(named),
      effect: "control",
      describe: () => ({ summary: "leave a group", arguments: { group: "Group", relay: "Relay" } }),
      async run(input, call) {
        const { groups } = await load();
        const isWhole = input.relay || /['’‘]|naddr1/i.test(input.group);
        const address = isWhole && addressOf(parseGroup(input.group, input.relay));
        const fitting = groups
          .list()
          .filter((each) =>
            address ? addressOf(each) === address : each.id.toLowerCase() === input.group.toLowerCase(),
          );
        const [group] = fitting;
        call.reads(["private"]);
        if (!group || fitting.length > 1) {
          const error = group ? "Several groups have that id. Name the relay too." : "I am not in that group.";
          return { success: false, error, groups: groups.list() };
        }
        const failure = await groups.leave(group);
        call.reads(failure ? ["foreign"] : []);
        const reason = failure && startOf(failure.reason, MAX_REASON_CHARACTERS);
        return { ...group, note: reason && `I no longer listen there, but the relay may still list me: ${reason}` };
      },
    }),
  ];
}
