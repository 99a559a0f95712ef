import { defineTool, type Tool } from "@didactyl/core";
import type { Host, Protocol } from "@didactyl/nostr";
import * as z from "zod";
import { parsePerson } from "../shared/references.ts";
import { deliveryOf } from "../shared/reports.ts";
import { refuseSecrets } from "../shared/text.ts";

const input = z.object({
  recipient: z.string().describe('npub, hex or "admin"'),
  message: z.string().refine((text) => text.trim() !== "", "is empty"),
});

const MAY_NOT_SHOW = "They list no NIP-17 inbox, so their client may not show it. Some read only nostr_dm_send.";

type Naming = Pick<Tool, "name" | "description" | "aliases" | "core" | "needs">;

/** An nprofile's relay hints are not used: a DM goes where its recipient's own lists say. */
function dmTool(host: Host, protocol: Protocol, naming: Naming): Tool {
  return defineTool({
    ...naming,
    reads: [],
    input,
    effect({ recipient, message }) {
      refuseSecrets(message);
      return { effect: "send", recipients: [parsePerson(host, recipient).pubkey] };
    },
    describe: ({ recipient }) => ({
      summary: "send this private message",
      arguments: { recipient: { label: "To", person: parsePerson(host, recipient).pubkey }, message: "My text" },
    }),
    async run({ recipient, message }, call) {
      const to = parsePerson(host, recipient).pubkey;
      const { id, parcels } = await call.once("message", () => host.compose({ to, text: message, protocol }));
      const delivery = deliveryOf(host, await host.send(parcels));
      const mayNotShow = protocol === "nip17" && (await host.protocolsOf?.(to))?.includes(protocol) === false;
      return { event_id: id, ...delivery, ...(mayNotShow && { warning: MAY_NOT_SHOW }) };
    },
  });
}

export function dmTools(host: Host): Tool[] {
  return [
    dmTool(host, "nip17", {
      name: "nostr_dm_send_nip17",
      aliases: ["nostr_dm", "nostr_dm_nip17"],
      description: "Send someone a private message. Not for your answer in this chat, which is sent anyway.",
      core: true,
      needs: ["nip44"],
    }),
    dmTool(host, "nip04", {
      name: "nostr_dm_send",
      description: "Send an old-style (NIP-04) DM, which shows relays who talks to whom. Prefer nostr_dm_send_nip17.",
    }),
  ];
}
