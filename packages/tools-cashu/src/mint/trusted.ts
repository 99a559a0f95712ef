import { normalizeMintUrl } from "@cashu/cashu-ts";
import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { type Mint, mintClient } from "./client.ts";

/** One spelling for a mint's URL, or "" if it is none. */
export function mintUrl(text = ""): string {
  try {
    return normalizeMintUrl(text.includes("://") ? text.trim() : `https://${text.trim()}`);
  } catch {
    return "";
  }
}

/** The only way to a mint, so none is contacted unless it is configured at that moment. */
export interface Mints {
  urls(): string[];
  /** The first configured mint, unless one is named. The error does not repeat the name, which may be foreign. */
  at(url?: string): Mint;
}

export function trustedMints(host: Host): Mints {
  const clients = new Map<string, Mint>();
  const urls = (): string[] => [...new Set(host.settings().mints.map((url) => mintUrl(url)))].filter(Boolean);
  return {
    urls,
    at(named = urls()[0]) {
      const url = mintUrl(named);
      if (!urls().includes(url)) {
        const trusted = urls().join(", ") || "no usable URL";
        throw new DidactylError("untrusted_mint", `That mint was not contacted: wallet.mints has only ${trusted}.`);
      }
      const client = clients.get(url) ?? mintClient(host, url);
      clients.set(url, client);
      return client;
    },
  };
}
