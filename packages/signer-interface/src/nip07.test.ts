import { fakeClock } from "@didactyl/nostr/testing";
import { keySigner } from "@didactyl/signer-interface/key";
import { nip07Signer } from "@didactyl/signer-interface/nip07";
import { generateSecretKey } from "nostr-tools/pure";
import { expect, test, vi } from "vitest";

const NOTE = { kind: 1, created_at: 5, tags: [], content: "hello" };
const AWAY = { code: "signer_unavailable" };
const [user, friend] = [keySigner(generateSecretKey()), keySigner(generateSecretKey())];
const friendKey = await friend.getPublicKey();
const ciphertext = await friend.nip44.encrypt(await user.getPublicKey(), "hi");

test("it offers what the extension has, and keeps the signal to itself", async () => {
  const signEvent = vi.fn(user.signEvent);
  const signer = nip07Signer({ getPublicKey: user.getPublicKey, signEvent, nip04: user.nip04 });
  expect(await signer.signEvent(NOTE, new AbortController().signal)).toMatchObject(NOTE);
  expect([signEvent.mock.calls, signer.nip44, signer.local]).toEqual([[[NOTE]], undefined, undefined]);
  expect(() => nip07Signer(undefined)).toThrow("No Nostr extension");
});

test("rubbish is unreadable, but a switched account makes a message wait", async () => {
  const extension = { ...user };
  const signer = nip07Signer(extension);
  expect(await signer.nip44.decrypt(friendKey, ciphertext)).toBe("hi");
  await expect(signer.nip44.decrypt(friendKey, "rubbish")).rejects.toMatchObject({ code: "decrypt_failed" });
  Object.assign(extension, friend);
  await expect(signer.nip44.decrypt(friendKey, ciphertext)).rejects.toThrow("another account");
  await expect(signer.signEvent(NOTE)).rejects.toMatchObject(AWAY);
});

test.each([
  ["throws", () => Promise.reject(new Error("User rejected"))],
  ["throws nothing", () => Promise.reject()],
  ["gives an error object", async () => ({ error: { message: "nope" } })],
  ["never answers", () => new Promise(() => {})],
])("an extension that %s is unavailable", async (_, fail) => {
  const clock = fakeClock();
  const signer = nip07Signer({ ...user, signEvent: fail, nip44: { encrypt: fail, decrypt: fail } }, { clock });
  const outcomes = Promise.allSettled([signer.signEvent(NOTE), signer.nip44.decrypt(friendKey, ciphertext)]);
  await clock.advance(60_000);
  expect([await outcomes, clock.pending()]).toMatchObject([[{ reason: AWAY }, { reason: AWAY }], 0]);
});

test("an event that the extension edits in place is refused", async () => {
  const signEvent = (draft) => user.signEvent(Object.assign(draft, { content: "other" }));
  await expect(nip07Signer({ ...user, signEvent }).signEvent(NOTE)).rejects.toMatchObject({ code: "bad_signer" });
});
