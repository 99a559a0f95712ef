import { normalizeMintUrl } from "@cashu/cashu-ts";
import type { Host } from "@didactyl/nostr";
import { DidactylError, union } from "@didactyl/util";
import { createMintClient, type Mint } from "./client.ts";

/** The normal form of a mint's URL, or "" if the text is not a URL. */
export function mintUrl(text = ""): string {
  try {
    return normalizeMintUrl(text.includes("://") ? text.trim() : `https://${text.trim()}`);
  } catch {
    return "";
  }
}

/** All access to mints goes through this, so a mint is contacted only while it is in the settings. */
export interface Mints {
  urls(): string[];
  /**
   * The client for a configured mint, by default the first. Throws for any other URL, without repeating it, because it
   * may be foreign text.
   */
  at(url?: string): Mint;
}

export function createTrustedMints(host: Host): Mints {
  const clients = new Map<string, Mint>();
  const urls = (): string[] => union(host.settings().mints.map((url) => mintUrl(url))).filter(Boolean);
  return {
    urls,
    at(named = urls()[0]) {
      const url = mintUrl(named);
      if (!urls().includes(url)) {
        const trusted = urls().join(", ") || "no usable URL";
        throw new DidactylError("untrusted_mint", `That mint was not contacted: wallet.mints has only ${trusted}.`);
      }
      const client = clients.get(url) ?? createMintClient(host, url);
      clients.set(url, client);
      return client;
    },
  };
}
