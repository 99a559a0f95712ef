import { defineTool, type Tool } from "@didactyl/core";
import { type Host, relayUrls } from "@didactyl/nostr";
import { fetchJson } from "@didactyl/nostr/reading";
import { bareIdentifier } from "@didactyl/signer-interface";
import { DidactylError, isPrivateHost } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import { HEX_ID, parsePerson } from "../shared/references.ts";
import { refuseSecrets } from "../shared/text.ts";
import { FETCH_TIMEOUT_MS } from "./timeout.ts";

/** A static file lists every name on its domain. */
const MAX_BYTES = 1_000_000;
const MAX_RELAYS = 8;

const table = z.record(z.string(), z.unknown());
const documentSchema = z.object({ names: table, relays: table.catch({}) });

/** Reads `name@domain`, or a bare domain, which stands for `_@domain`. */
function parseAddress(text: string): { name: string; url: URL } {
  refuseSecrets(text);
  const [, name = "_", domain] = /^(?:([a-z0-9._-]+)@)?([\p{L}\p{M}\p{N}.-]+)$/u.exec(bareIdentifier(text)) ?? [];
  const href = `https://${domain}/.well-known/nostr.json?name=${name}`;
  const url = domain && URL.canParse(href) ? new URL(href) : undefined;
  if (url && !isPrivateHost(url.hostname)) return { name, url };
  throw new DidactylError("bad_nip05", "That is not a NIP-05 address on a public domain. Give name@example.com.");
}

export function nip05Tool(host: Host): Tool {
  return defineTool({
    name: "nostr_nip05_lookup",
    aliases: ["nostr_verify_nip05"],
    description: "Find the key behind a name@domain address (NIP-05).",
    reads: ["foreign"],
    timeoutMs: FETCH_TIMEOUT_MS,
    input: z.object({
      identifier: z.string().max(320).describe("name@domain"),
      pubkey: z.string().optional().describe("A key to check it against"),
    }),
    describe: () => ({ summary: "ask a website who has this name", arguments: { identifier: "Name" } }),
    effect({ identifier, pubkey }) {
      parseAddress(identifier);
      if (pubkey) parsePerson(host, pubkey);
      return { effect: "fetch", reaches: [identifier] };
    },
    async run(input, call) {
      const { name, url } = parseAddress(input.identifier);
      const json = await fetchJson(host, { url, accept: "application/json", maxBytes: MAX_BYTES }, call);
      const document = documentSchema.safeParse(json).data;
      if (!document) throw new DidactylError("bad_nip05", `${url.host} did not answer with a NIP-05 document.`);
      const { names, relays } = document;
      const listed = Object.hasOwn(names, name)
        ? names[name]
        : Object.entries(names).find(([each]) => each.toLowerCase() === name)?.[1];
      const pubkey = z.string().toLowerCase().regex(HEX_ID).safeParse(listed).data;
      if (!pubkey) throw new DidactylError("not_found", `${url.host} lists no key in hex for that name.`);
      const urls = Array.isArray(relays[pubkey]) ? relays[pubkey].slice(0, MAX_RELAYS) : [];
      return {
        pubkey,
        npub: npubEncode(pubkey),
        relays: relayUrls(z.array(z.string().catch("")).parse(urls)),
        matches: input.pubkey ? parsePerson(host, input.pubkey).pubkey === pubkey : undefined,
      };
    },
  });
}
