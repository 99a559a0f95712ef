import { parsePublicKey, parseSecretKey } from "@didactyl/signer-interface";
import { nprofileEncode, npubEncode, nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";

const secret = generateSecretKey();
const pubkey = getPublicKey(secret);
const [nsec, npub] = [nsecEncode(secret), npubEncode(pubkey)];
const asPasted = (key) => [key, ` ${key}\r\n`, `\ufeff"${key}"`, `nostr:${key}`, `@${key}`, key.toUpperCase()];

test("keys are read as people paste them", () => {
  const nprofile = nprofileEncode({ pubkey, relays: ["wss://relay.example"] });
  for (const typed of [pubkey, npub, nprofile].flatMap(asPasted)) expect(parsePublicKey(typed)).toBe(pubkey);
  const hex = Buffer.from(secret).toString("hex");
  for (const typed of [nsec, hex].flatMap(asPasted)) expect(parseSecretKey(typed)).toEqual(secret);
});

test.each([
  ["an nsec as a public key", parsePublicKey, nsec, "That is a secret key"],
  ["a cut npub", parsePublicKey, npub.slice(0, -1), "typo"],
  ["cut hex", parsePublicKey, pubkey.slice(1), "not a public key"],
  ["an npub as a secret key", parseSecretKey, npub, "That is a public key"],
  ["a cut nsec", parseSecretKey, nsec.slice(0, -1), "not a secret key"],
  ["zero", parseSecretKey, "0".repeat(64), "not a secret key"],
  ["a number past the curve's order", parseSecretKey, "f".repeat(64), "not a secret key"],
])("%s is refused without being repeated", (_, parse, typed, cause) => {
  expect(() => parse(typed)).toThrow(cause);
  expect(() => parse(typed)).not.toThrow(typed.slice(8, 20));
});
