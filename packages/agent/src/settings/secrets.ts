import { apiKeysIn } from "./paths.ts";
import type { Settings } from "./schema.ts";

/** Shorter "keys" are placeholders for local servers, such as "ollama", and hiding them would garble text. */
const SHORTEST_SECRET = 8;

/** The secret of any signer's or wallet's link, since one may be pasted before it is a setting. */
const LINK_SECRET =
  /((?:bunker:\/\/|walletconnect:\/{0,2})\w{63,64}\/?\?[^\s"]{0,2000}?(?<=[?&;])secret=)[^\s&"'\\<>]+/gi;

export const holdsLinkSecret = (text: string): boolean => text.search(LINK_SECRET) >= 0;

export interface Secrets {
  /** Keys that were replaced stay hidden, since they may still work. */
  learn(settings: Settings): void;
  redact(text: string): string;
}

export function createSecrets(given: string[]): Secrets {
  const secrets = new Set<string>();
  function hide(texts: (string | undefined)[]): void {
    for (const text of texts) {
      if (text && text.length >= SHORTEST_SECRET) secrets.add(text).add(JSON.stringify(text).slice(1, -1));
    }
  }
  hide(given);
  return {
    learn: (settings) => hide(apiKeysIn(settings)),
    redact: (text) =>
      [...secrets]
        .reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text)
        .replace(LINK_SECRET, "$1[secret]"),
  };
}
