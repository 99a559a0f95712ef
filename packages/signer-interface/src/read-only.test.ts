import { readOnlySigner } from "@didactyl/signer-interface/read-only";
import { npubEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";

test("an npub gives its key and refuses the rest", async () => {
  const pubkey = getPublicKey(generateSecretKey());
  const signer = readOnlySigner(` nostr:${npubEncode(pubkey)}\n`);
  expect(await signer.getPublicKey()).toBe(pubkey);
  await expect(signer.signEvent({ kind: 1, created_at: 1, tags: [], content: "" })).rejects.toThrow("cannot sign");
  await expect(signer.nip44.decrypt(pubkey, "x")).rejects.toMatchObject({ code: "read_only" });
});
