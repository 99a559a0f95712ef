import { DidactylError } from "@didactyl/util";
import { wordlist } from "@scure/bip39/wordlists/english.js";
import { closest } from "fastest-levenshtein";
import { generateSeedWords, privateKeyFromSeedWords, validateWords } from "nostr-tools/nip06";
import { type KeySignerOptions, keySigner } from "./key.ts";
import type { Signer } from "./signer.ts";

const WORD_COUNTS = [12, 15, 18, 21, 24];

/**
 * Twelve new BIP-39 words.
 *
 * @example
 * const phrase = generateSeedPhrase(); // Show it to the user, who must write it down.
 */
export function generateSeedPhrase(): string {
  return generateSeedWords();
}

/**
 * The NIP-06 key of a seed phrase as people write it down: numbered, in capitals, with commas or on several lines.
 *
 * @example
 * const signer = keySigner(secretKeyFromSeed(phrase));
 */
export function secretKeyFromSeed(phrase: string): Uint8Array {
  const words =
    phrase
      .normalize("NFKC")
      .toLowerCase()
      .match(/\p{L}+/gu) ?? [];
  if (!WORD_COUNTS.includes(words.length)) {
    throw new DidactylError("bad_seed", `A seed phrase has 12 or 24 words, and this one has ${words.length}.`);
  }
  for (const [index, word] of words.entries()) {
    if (wordlist.includes(word)) continue;
    const guess = closest(word, wordlist);
    throw new DidactylError("bad_seed", `Word ${index + 1}, "${word}", is not a seed word. Did you mean "${guess}"?`);
  }
  if (!validateWords(words.join(" "))) {
    throw new DidactylError(
      "bad_seed",
      "These are all seed words, but the checksum fails: one is wrong or out of order.",
    );
  }
  return privateKeyFromSeedWords(words.join(" "));
}

/**
 * A signer for the first NIP-06 account of a seed phrase.
 *
 * @example
 * const pubkey = await seedSigner(phrase).getPublicKey();
 */
export function seedSigner(phrase: string, options?: KeySignerOptions): Required<Signer> {
  return keySigner(secretKeyFromSeed(phrase), options);
}
