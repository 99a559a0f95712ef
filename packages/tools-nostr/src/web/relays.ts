import { defineTool, type Tool } from "@didactyl/core";
import { type Host, parseRelayUrl } from "@didactyl/nostr";
import { fetchJson } from "@didactyl/nostr/reading";
import { DidactylError, isPrivateHost } from "@didactyl/util";
import * as z from "zod";
import { looseText, refuseSecrets, shorten } from "../shared/text.ts";
import { FETCH_TIMEOUT_MS } from "./timeout.ts";

const MAX_BYTES = 100_000;

/** NIP-11. A field of the wrong type is left out. */
const infoSchema = z.object({
  name: looseText(100),
  description: looseText(1000),
  pubkey: looseText(64),
  contact: looseText(200),
  software: looseText(200),
  version: looseText(60),
  terms_of_service: looseText(300),
  payments_url: looseText(300),
  supported_nips: z
    .array(z.unknown())
    .transform((nips) => nips.filter((nip) => typeof nip !== "object" && /^\w{1,4}$/.test(`${nip}`)).slice(0, 200))
    .optional()
    .catch(undefined),
  limitation: z
    .record(z.string(), z.unknown())
    .transform((limits) => {
      const plain = Object.entries(limits).filter(
        ([name, value]) => name.length <= 40 && ["number", "boolean"].includes(typeof value),
      );
      return Object.fromEntries(plain.slice(0, 30));
    })
    .optional()
    .catch(undefined),
});

export function relayTools(host: Host): Tool[] {
  function locate(text: string): { url: URL; known: boolean } {
    refuseSecrets(text);
    const relay = parseRelayUrl(text);
    const url = new URL(relay.replace(/^ws/, "http"));
    const known = host.directory.searched().includes(relay);
    if (isPrivateHost(url.hostname) && !known) {
      throw new DidactylError("bad_relay", "That is a private address, and not one of your relays.");
    }
    return { url, known };
  }

  return [
    defineTool({
      name: "nostr_relay_info",
      description: "Read what a relay says of itself: its NIPs, limits and operator (NIP-11).",
      reads: ["foreign"],
      timeoutMs: FETCH_TIMEOUT_MS,
      input: z.object({ url: z.string().describe("wss://…") }),
      describe: () => ({ summary: "ask this relay about itself", arguments: { url: "Address" } }),
      effect: ({ url }) => ({ effect: "fetch", reaches: locate(url).known ? [] : [url] }),
      async run(input, call) {
        const { url } = locate(input.url);
        const json = await fetchJson(host, { url, accept: "application/nostr+json", maxBytes: MAX_BYTES }, call);
        const info = infoSchema.safeParse(json).data;
        if (!info) throw new DidactylError("no_info", `${url.host} did not answer with a NIP-11 document.`);
        return { info };
      },
    }),
    defineTool({
      name: "nostr_relay_status",
      description: "Your relays, and whether each is connected.",
      effect: "none",
      // A relay's address may be on a private network or hold a token, and a reason may be in its own words.
      reads: ["foreign", "private"],
      input: z.object({}),
      run(_, call) {
        const relays = host.transport.status().map(({ url, state, reason }) => ({
          url,
          state,
          reason: state !== "connected" && reason ? shorten(reason, 200) : undefined,
        }));
        call.reads(relays.some(({ reason }) => reason) ? ["foreign", "private"] : ["private"]);
        return { relays };
      },
    }),
  ];
}
