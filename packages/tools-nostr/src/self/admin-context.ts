import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { profileIn } from "@didactyl/nostr/reading";
import { messageOf } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import type { Finder, Found } from "../lookup/finder.ts";
import { fitEntries } from "../query/entries.ts";
import { NOTE, PROFILE } from "../shared/kinds.ts";
import { HEX_ID, parsePerson } from "../shared/references.ts";

const NOTES = 5;
const NOTE_BYTES = 4000;
const FOLLOWS_SHOWN = 10;

/**
 * The result holds only text that the admin signed, which is why it gives no names for follows. A skill can therefore
 * embed it without its run counting as having read foreign text.
 */
export function adminContextTool(host: Host, finder: Finder): Tool {
  return defineTool({
    name: "admin_context",
    description: "The admin's profile, relays, follows and latest notes.",
    group: "self",
    effect: "none",
    reads: [],
    input: z.object({}),
    async run(_, call) {
      const { pubkey } = parsePerson(host, "admin");
      const latest = (kind: number, limit: number): Promise<Found> =>
        finder
          .find([{ filter: { authors: [pubkey], kinds: [kind], limit } }], call.signal)
          .catch((error: unknown) => ({ events: [], incomplete: messageOf(error) }));
      const [profiles, notes, relays] = await Promise.all([
        latest(PROFILE, 1),
        latest(NOTE, NOTES),
        host.directory.listsOf(pubkey).catch(() => undefined),
      ]);
      const follows = [...host.directory.follows()].filter((key) => HEX_ID.test(key));
      const items = notes.events.slice(0, NOTES).map((event) => ({ event }));
      return {
        npub: npubEncode(pubkey),
        profile: (profiles.events[0] && profileIn(profiles.events[0])) ?? null,
        relays,
        follows: { count: follows.length, newest: follows.slice(-FOLLOWS_SHOWN).map(npubEncode) },
        notes: fitEntries(items, new Map(), Math.min(NOTE_BYTES, call.maxOutputBytes / 2)),
        incomplete: notes.incomplete ?? profiles.incomplete,
      };
    },
  });
}
