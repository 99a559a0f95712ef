import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { profileIn } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, parseJson } from "@didactyl/util";
import * as z from "zod";
import { PROFILE } from "../shared/kinds.ts";
import { editOutcome } from "../shared/reports.ts";
import { refuseSecrets } from "../shared/text.ts";

const text = (length: number) => z.string().trim().max(length);
const link = text(300).refine((url) => !url || /^https?:\/\/\S+$/i.test(url), "must be a URL with https://");
const address = text(200).refine((name) => !name || /^[^\s@]+@[^\s@]+$/.test(name), "must be name@domain");

const fieldsSchema = z
  .object({
    name: text(60),
    display_name: text(60),
    about: text(2000),
    picture: link,
    banner: link,
    website: link,
    nip05: address,
    lud16: address.describe("Lightning address"),
  })
  .partial();
const FIELDS = fieldsSchema.keyof();
/** These fields say who the agent is and where it is paid, so changing one counts as `control`. */
const GUARDED_FIELDS = ["nip05", "lud16"];
const LABELS = {
  name: "Name",
  display_name: "Display name",
  about: "About",
  picture: "Picture",
  banner: "Banner",
  website: "Website",
  nip05: "Nostr address",
  lud16: "Lightning address, where payments to me go",
  remove: "Clear",
};

const input = fieldsSchema.extend({ remove: z.array(FIELDS).optional().describe("Fields to clear") }).strict();

/** Models fill the fields that they do not need with "", so only `remove` clears one. */
function changesIn({ remove = [], ...fields }: z.output<typeof input>): Record<string, string | undefined> {
  const given = Object.entries(fields).filter(([, value]) => value);
  return Object.fromEntries([...remove.map((name) => [name, undefined]), ...given]);
}

function fieldsOf(event: NostrEvent | undefined): Record<string, unknown> {
  if (!event?.content.trim()) return {};
  const fields = z.record(z.string(), z.unknown()).safeParse(parseJson(event.content)).data;
  if (fields) return fields;
  throw new DidactylError(
    "unreadable_profile",
    "Nothing was changed: your profile is not a JSON object, so it is left as it is. The admin can repair it in a Nostr client.",
  );
}

export function profileTool(host: Host): Tool {
  return defineTool({
    name: "nostr_profile",
    description: "Change the given fields of your public profile, and keep the rest. With none, show it.",
    reads: [],
    input,
    effect(given) {
      refuseSecrets(given);
      const names = Object.keys(changesIn(given));
      if (names.length === 0) return { effect: "none" };
      return { effect: names.some((name) => GUARDED_FIELDS.includes(name)) ? "control" : "send" };
    },
    describe: () => ({ summary: "change my public profile", arguments: LABELS }),
    async run(given) {
      const changes = changesIn(given);
      if (Object.keys(changes).length === 0) {
        const event = await host.store.read({ kind: PROFILE });
        const note = 'Nothing was changed. To clear a field, name it in "remove".';
        return { profile: (event && profileIn(event)) ?? null, note };
      }
      const written = await host.store.edit({ kind: PROFILE }, (current) => {
        const before = fieldsOf(current);
        const after = { ...before, ...changes, bot: true };
        // NIP-24 wants a name whenever there is a display name.
        const unnamed = !before.name && !("name" in changes) && changes.display_name;
        const content = JSON.stringify(unnamed ? { ...after, name: changes.display_name } : after);
        return content === JSON.stringify(before) ? undefined : { content, tags: current?.tags ?? [] };
      });
      return { profile: written.event && profileIn(written.event), ...editOutcome(host, written) };
    },
  });
}
