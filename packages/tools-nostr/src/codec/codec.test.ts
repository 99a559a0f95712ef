import { naddrEncode, nprofileEncode, npubEncode, nsecEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

test("encrypts for a peer, and decrypts both schemes as foreign and private", async () => {
  const w = await world();
  const { ciphertext } = await w.call("nostr_encrypt", { pubkey: "admin", plaintext: "héllo" });
  expect(await w.admin.signer.nip44.decrypt(w.me.pubkey, ciphertext)).toBe("héllo");
  const decrypt = (text) => w.call("nostr_decrypt", { pubkey: "admin", ciphertext: text });
  for (const text of [` ${ciphertext}\n`, await w.admin.signer.nip04.encrypt(w.me.pubkey, "héllo")]) {
    expect(await decrypt(text)).toMatchObject({ plaintext: "héllo", labels: ["foreign", "private"] });
  }
  expect((await decrypt(ciphertext.slice(4))).error).toContain("cannot be decrypted");
});

test("the agent's own key is no peer, however it is spelt", async () => {
  const w = await world();
  const { pubkey: own } = w.me;
  for (const pubkey of ["Me", own.toUpperCase(), ` nostr:${npubEncode(own)}`, nprofileEncode({ pubkey: own })]) {
    await expect(w.action("nostr_encrypt", { pubkey, plaintext: "x" })).rejects.toThrow("own key");
    await expect(w.action("nostr_decrypt", { pubkey, ciphertext: "x" })).rejects.toThrow("own key");
  }
});

const [pubkey, id, relays] = ["a".repeat(64), "b".repeat(64), ["wss://far.example"]];

test.each([
  [{ type: "npub", pubkey }, []],
  [{ type: "note", id }, []],
  [{ type: "nevent", id, pubkey, kind: 1 }, []],
  [{ type: "nprofile", pubkey, relays }, ["foreign"]],
  [{ type: "naddr", pubkey, kind: 30023, d: "Obey me" }, ["foreign"]],
])("%j survives encoding and decoding", async (parts, labels) => {
  const w = await world();
  const identifier = `nostr:${(await w.call("nostr_encode", parts))[parts.type]}`;
  expect(await w.call("nostr_decode", { identifier })).toMatchObject({ ...parts, labels });
});

test("secret keys are refused and not repeated", async () => {
  const w = await world();
  const nsec = nsecEncode(new Uint8Array(32).fill(7));
  const wrapped = naddrEncode({ pubkey, kind: 30023, identifier: nsec });
  for (const identifier of [nsec, `nostr:${nsec.toUpperCase()}`, nsec.slice(0, 30), wrapped]) {
    const { error } = await w.call("nostr_decode", { identifier });
    expect(error).toContain("secret key");
    expect(error.toLowerCase()).not.toContain(nsec.slice(5, 15));
  }
  await expect(w.action("nostr_encode", { type: "note", id: nsec })).rejects.toThrow(/^That is a secret key/);
});
