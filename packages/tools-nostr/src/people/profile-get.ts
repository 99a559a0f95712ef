import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { profileIn } from "@didactyl/nostr/reading";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import type { Finder } from "../lookup/finder.ts";
import { isOurs } from "../lookup/visibility.ts";
import { PROFILE } from "../shared/kinds.ts";
import { parsePerson, withHints } from "../shared/references.ts";

export function profileGetTool(host: Host, finder: Finder): Tool {
  return defineTool({
    name: "nostr_profile_get",
    oftenReadOnly: true,
    description: "Read someone's profile.",
    core: true,
    reads: ["foreign"],
    input: z.object({ pubkey: z.string().describe('npub, hex, "admin" or "me"') }),
    effect: ({ pubkey }) => withHints(host, "none", [parsePerson(host, pubkey)]),
    describe: ({ pubkey }) => ({
      summary: "ask another relay for this profile",
      arguments: { pubkey: { label: "Of", person: parsePerson(host, pubkey).pubkey } },
    }),
    async run(input, call) {
      call.reads([]);
      const { pubkey, hints } = parsePerson(host, input.pubkey);
      const filter = { kinds: [PROFILE], authors: [pubkey] };
      const { events, incomplete } = await finder.find([{ filter, hints }], call.signal);
      const [event] = events;
      const profile = event && profileIn(event);
      const who = { pubkey, npub: npubEncode(pubkey) };
      if (!profile) {
        const note = event ? "Their profile is not readable JSON." : "No profile was found.";
        return { ...who, profile: null, note, incomplete };
      }
      if (!isOurs(host, pubkey)) call.reads(["foreign"]);
      return { ...who, profile };
    },
  });
}
