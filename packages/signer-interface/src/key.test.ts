import { isAuthentic } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import fc from "fast-check";
import * as nip04 from "nostr-tools/nip04";
import * as nip44 from "nostr-tools/nip44";
import { finalizeEvent, generateSecretKey, getPublicKey, verifyEvent } from "nostr-tools/pure";
import { expect, test } from "vitest";

const [ourKey, theirKey] = [generateSecretKey(), generateSecretKey()];
const [us, them] = [getPublicKey(ourKey), getPublicKey(theirKey)];
const signer = keySigner(ourKey);
const text = fc.string({ unit: "binary", minLength: 1, maxLength: 300, size: "max" });
const holds = (check) => fc.assert(fc.asyncProperty(text, check), { seed: 1, numRuns: 15 });

test("nostr-tools accepts our signatures, and we accept its", () =>
  holds(async (content) => {
    const template = { kind: 1, created_at: 1, tags: [["t", content]], content };
    const ours = await signer.signEvent({ ...template, pubkey: them, id: "stale" });
    const theirs = finalizeEvent({ ...template }, theirKey);
    expect([ours.pubkey, verifyEvent(ours), isAuthentic(theirs)]).toEqual([us, true, true]);
    expect([isAuthentic({ ...theirs, kind: 2 }), isAuthentic({ ...theirs, sig: ours.sig })]).toEqual([false, false]);
  }));

test("NIP-04 works with nostr-tools in both directions", () =>
  holds(async (plain) => {
    expect(nip04.decrypt(theirKey, us, await signer.nip04.encrypt(them, plain))).toBe(plain);
    expect(await signer.nip04.decrypt(them, nip04.encrypt(theirKey, us, plain))).toBe(plain);
  }));

test("NIP-44 works with nostr-tools in both directions", () => {
  const conversation = nip44.getConversationKey(theirKey, us);
  return holds(async (plain) => {
    expect(nip44.decrypt(await signer.nip44.encrypt(them, plain), conversation)).toBe(plain);
    expect(await signer.nip44.decrypt(them, nip44.encrypt(plain, conversation))).toBe(plain);
  });
});

test.each(["nip04", "nip44"])("%s rejects rubbish, and a key that is not on the curve", async (name) => {
  for (const rubbish of ["", "hello", "AAAA?iv=AAAA"])
    await expect(signer[name].decrypt(them, rubbish)).rejects.toThrow();
  await expect(signer[name].encrypt("f".repeat(64), "hello")).rejects.toThrow();
});
