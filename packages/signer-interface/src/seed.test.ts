import { generateSeedPhrase, seedSigner } from "@didactyl/signer-interface/seed";
import { entropyToMnemonic } from "@scure/bip39";
import { wordlist } from "@scure/bip39/wordlists/english.js";
import { accountFromSeedWords, validateWords } from "nostr-tools/nip06";
import { expect, test } from "vitest";

const wordsOf = (bytes) =>
  entropyToMnemonic(
    Uint8Array.from({ length: bytes }, (_, at) => at * 7 + 3),
    wordlist,
  ).split(" ");

test("a new phrase is twelve valid words, and another each time", () => {
  const phrase = generateSeedPhrase();
  expect([phrase.split(" ").length, validateWords(phrase), phrase === generateSeedPhrase()]).toEqual([12, true, false]);
});

test.each([16, 32])("a phrase of %i bytes gives nostr-tools' first account, however it is written", async (bytes) => {
  const words = wordsOf(bytes);
  const { publicKey } = accountFromSeedWords(words.join(" "));
  const numbered = words.map((word, index) => `${index + 1}. ${word}`).join("\r\n");
  for (const phrase of [words.join(" "), `\ufeff${words.join(", ").toUpperCase()}\n`, numbered]) {
    expect(await seedSigner(phrase).getPublicKey()).toBe(publicKey);
  }
});

test("a missing, misspelt or misplaced word is named as such", () => {
  const words = wordsOf(16);
  expect(() => seedSigner(words.slice(1).join(" "))).toThrow("has 11");
  expect(() => seedSigner(words.with(2, "elefant").join(" "))).toThrow(/Word 3, "elefant".*Did you mean/);
  expect(() => seedSigner(words.toReversed().join(" "))).toThrow("checksum");
});
