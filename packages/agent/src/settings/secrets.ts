import { apiKeysIn } from "./paths.ts";
import type { Settings } from "./schema.ts";

/** Shorter "keys" are placeholders for local servers, such as "ollama", and hiding them would garble text. */
const SHORTEST_SECRET = 8;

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
    redact: (text) => [...secrets].reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text),
  };
}
