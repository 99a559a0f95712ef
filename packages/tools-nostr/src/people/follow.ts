import { type CallContext, defineTool, type Tool } from "@didactyl/core";
import { type Body, type Host, type Proposal, tagValues } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { AS_ADMIN_TIMEOUT_MS, adminOf, asSchema, publishAsAdmin } from "../shared/as-admin.ts";
import { FOLLOWS } from "../shared/kinds.ts";
import { parsePerson } from "../shared/references.ts";
import { editOutcome } from "../shared/reports.ts";

/** The list with this one change, or undefined if it has it already. */
function edited(current: Body | undefined, pubkey: string, remove: boolean): Body | undefined {
  const { tags = [], content = "" } = current ?? {};
  const others = tags.filter(([name, value]) => name !== "p" || value?.toLowerCase() !== pubkey);
  const follows = others.length < tags.length;
  if (follows !== remove) return undefined;
  return { content, tags: remove ? others : [...tags, ["p", pubkey]] };
}

export function followTool(host: Host): Tool {
  const proposeAsAdmin = async (pubkey: string, remove: boolean): Promise<Proposal | undefined> =>
    (await adminOf(host)).proposeFollows((current) => edited(current, pubkey, remove));

  async function runAsAdmin(pubkey: string, remove: boolean, call: CallContext): Promise<object> {
    if (call.approved) return { changed: true, ...(await publishAsAdmin(host, call)) };
    // Nothing was asked, since there was nothing to change.
    if (!(await proposeAsAdmin(pubkey, remove))) return { changed: false, as: "admin" };
    throw new DidactylError(
      "list_changed",
      "Nothing was changed: the admin's follow list has just changed. Try again.",
    );
  }

  return defineTool({
    name: "nostr_follow",
    description: "Follow or unfollow someone, on your own public follow list or the admin's.",
    reads: [],
    input: z.object({
      pubkey: z.string().describe('npub, hex or "admin"'),
      remove: z.boolean().optional().describe("Unfollow"),
      as: asSchema,
    }),
    timeoutMs: AS_ADMIN_TIMEOUT_MS,
    async effect({ remove = false, as, ...input }) {
      const { pubkey } = parsePerson(host, input.pubkey);
      if (as !== "admin") return { effect: "send" };
      return (await proposeAsAdmin(pubkey, remove)) ?? { effect: "none" };
    },
    describe: ({ pubkey, remove, as }) => ({
      summary: `${remove ? "unfollow" : "follow"} this person in public${as === "admin" ? ", as you" : ""}`,
      arguments: { pubkey: { label: "Person", person: parsePerson(host, pubkey).pubkey }, remove: [], as: [] },
    }),
    async run({ remove = false, as, ...input }, call) {
      const { pubkey } = parsePerson(host, input.pubkey);
      if (as === "admin") return { pubkey, following: !remove, ...(await runAsAdmin(pubkey, remove, call)) };
      const written = await host.store.edit({ kind: FOLLOWS }, (current) => edited(current, pubkey, remove));
      const follows = new Set(tagValues(written.event ?? { tags: [] }, "p")).size;
      return { pubkey, following: !remove, follows, ...editOutcome(host, written) };
    },
  });
}
