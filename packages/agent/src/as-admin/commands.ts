import type { CallContext } from "@didactyl/core";
import type { ScheduledPost } from "@didactyl/nostr";
import { codeOf, messageOf, startOf } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { block } from "../approvals/quoting.ts";
import type { Schedule } from "./schedule.ts";
import type { AdminSigner } from "./signer.ts";

const MAX_SHOWN = 200;
const NOT_SET_UP =
  "I have no link to your signer. Copy a bunker://… link from your signer app into the page's Settings, or into " +
  "config.json as admin.bunker and restart me. Then send /signer again. The link is a secret, so do not send it here.";

export interface AdminCommands {
  scheduled(rest: string, call: Pick<CallContext, "reads">): Promise<string>;
  /** `/signer check` only tests a connection that exists, so it stores nothing. */
  signer(rest: string): Promise<string>;
}

function linesOf({ id, at, event: { content } }: ScheduledPost): string[] {
  return [`${id}, for ${at}:`, ...block(content.length > MAX_SHOWN ? `${startOf(content, MAX_SHOWN)}…` : content)];
}

export function adminCommands(signer: AdminSigner, schedule: Schedule): AdminCommands {
  return {
    async scheduled(rest, call) {
      const [, id] = /^(?:cancel|drop|remove|delete)\s+(\S+)$/i.exec(rest) ?? [];
      if (rest && !id) throw new Error("Use /scheduled, or /scheduled cancel ID.");
      const posts = id ? [await schedule.cancel(id)] : await schedule.list();
      if (posts.length === 0) return "No post is scheduled.";
      // A repost holds someone else's note.
      call.reads(["foreign", "private"]);
      const lines = posts.flatMap(linesOf);
      return (id ? ["Cancelled:", ...lines] : [...lines, "/scheduled cancel ID cancels one."]).join("\n");
    },
    async signer(rest) {
      if (rest && rest.toLowerCase() !== "check")
        throw new Error("Use /signer alone. The link goes in the page's Settings or config.json, never in a chat.");
      await signer.check(!rest).catch((error) => {
        throw new Error(codeOf(error) === "no_signer" ? NOT_SET_UP : `Your signer is not ready. ${messageOf(error)}`);
      });
      return `Your signer answers as ${npubEncode(signer.pubkey())}. I can post, react and follow as you, and will ask each time.`;
    },
  };
}
