import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";

export function keyTools(host: Host): Tool[] {
  const keyTool = (form: string, description: string, key: () => string): Tool =>
    defineTool({
      name: `nostr_${form}`,
      aliases: [`my_${form}`],
      description,
      group: "self",
      effect: "none",
      reads: [],
      input: z.object({}),
      run: () => ({ [form]: key() }),
    });
  return [
    keyTool("pubkey", "Your public key in hex.", () => host.pubkey),
    keyTool("npub", "Your public key as an npub, the form to give to people.", () => npubEncode(host.pubkey)),
  ];
}
