import { byteLength, composeMessage, openInbox, seconds } from "@didactyl/nostr";
import fc from "fast-check";
import * as nip04 from "nostr-tools/nip04";
import * as nip17 from "nostr-tools/nip17";
import * as nip59 from "nostr-tools/nip59";
import { finalizeEvent, generateSecretKey, getEventHash, getPublicKey, verifyEvent } from "nostr-tools/pure";
import { describe, expect, test } from "vitest";
import { world } from "../../test/world.ts";
import { splitText } from "./split.ts";

const UNITS = ["a", " ", "\n", '"', "\\", "\0", "é", "語", "😀", "👩‍👩‍👧‍👦", "🇩🇪", "e\u0301"];

test("parts fit, join to the text, and never cut a character", () => {
  const characters = (text) => [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
  const text = fc.string({ unit: fc.constantFrom(...UNITS), maxLength: 200, size: "max" });
  fc.assert(
    fc.property(text, fc.integer({ min: 40, max: 200 }), (whole, max) => {
      const parts = splitText(whole, max);
      expect(parts.flatMap(characters)).toEqual(characters(whole));
      expect(parts.filter((part) => byteLength(JSON.stringify(part)) > max)).toEqual([]);
    }),
    { seed: 1 },
  );
});

test("piles of marks and lone surrogates are split too, and a limit that nothing fits is refused", () => {
  const unit = fc.constantFrom("\u0301", "\u{e0100}", "\ud800", "\udc00", "\0", "\u200d");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 100, size: "max" }), fc.integer({ min: 16, max: 40 }), (whole, max) => {
      const parts = splitText(whole, max);
      expect(parts.join("")).toBe(whole);
      expect(parts.filter((part) => byteLength(JSON.stringify(part)) > max)).toEqual([]);
    }),
    { seed: 1 },
  );
  expect(() => splitText("\0", 4)).toThrow("16 bytes");
});

test.each(["nip04", "nip17"])("no %s event passes 64 KiB, whatever the characters", async (protocol) => {
  const { network, person, relay, clock } = world();
  const running = await network();
  for (const unit of ["a", '"', "\0", "語", "😀"]) {
    const text = unit.repeat((50_000 / (JSON.stringify(unit).length - 2)) | 0);
    const replyTo = { id: "a".repeat(64), createdAt: 0 };
    const { parcels } = await composeMessage(running, { to: person.pubkey, text, protocol, replyTo });
    const { events } = parcels[0];
    expect(Math.max(...events.map((event) => byteLength(JSON.stringify(["EVENT", event]))))).toBeLessThan(65_536);
    events.forEach(relay.put);
    await clock.advance(0);
    const parts = person.inbox.splice(0);
    expect(parts.map((part) => part.text).join("") === text).toBe(true);
    expect(parts.map(({ createdAt }) => createdAt)).toEqual(parts.map((_, index) => seconds(clock) + index));
  }
});

describe("with nostr-tools at the other end", () => {
  const theirKey = generateSecretKey();
  const them = getPublicKey(theirKey);
  const text = ' "Grüße" 😀\r\n\u2028\\ ';

  test("it reads our DMs, and our own copy is the same rumor", async () => {
    const { network, secret } = world([{}], { realCurve: true });
    const running = await network();
    const legacy = (await composeMessage(running, { to: them, text, protocol: "nip04" })).parcels[0].events[0];
    expect(nip04.decrypt(theirKey, running.pubkey, legacy.content)).toBe(text);
    const { id, parcels } = await composeMessage(running, { to: them, text, protocol: "nip17" });
    const [theirs, ours] = parcels.map(({ events }) => events[0]);
    const rumor = nip17.unwrapEvent(theirs, theirKey);
    expect(rumor).toMatchObject({ id, kind: 14, pubkey: running.pubkey, content: text });
    expect([getEventHash(rumor), rumor.sig, nip59.unwrapEvent(ours, secret)]).toEqual([id, undefined, rumor]);
    expect([legacy, theirs, ours].map(verifyEvent)).toEqual([true, true, true]);
    expect(new Set([theirs.pubkey, ours.pubkey, running.pubkey]).size).toBe(3);
  });

  test("we read its DMs, and work out a rumor's id ourselves", async () => {
    const { network, relay, secret, after } = world([{}], { realCurve: true });
    const running = await network();
    const us = running.pubkey;
    const content = nip04.encrypt(theirKey, us, text);
    const legacy = finalizeEvent({ kind: 4, created_at: 5, tags: [["p", us]], content }, theirKey);
    const wrap = nip17.wrapEvent(theirKey, { publicKey: us }, text);
    const file = nip59.createRumor({ kind: 15, created_at: 6, content: text }, theirKey);
    const misnamed = nip59.createWrap(nip59.createSeal({ ...file, id: legacy.id }, theirKey, us), us);
    [legacy, wrap, misnamed].forEach(relay.put);
    const messages = [];
    const inbox = openInbox(running, {
      since: () => 0,
      admits: () => true,
      senders: () => ({ first: [them], anyone: false }),
      isKnown: async () => false,
      onMessages: async (batch) => void messages.push(...batch),
    });
    await after(0, inbox.listen(1000));
    const ids = [legacy.id, file.id, nip17.unwrapEvent(wrap, secret).id];
    expect(messages).toMatchObject(ids.map((id) => ({ id, text, from: them })));
  });
});
