import { expect, it } from "vitest";
import { connect, draft, Filter, Keys, Kind } from "../../apps/daemon/test/outside-client.ts";
import { setUp, until } from "./chat.ts";

it("answers so that every member's rust-nostr reads one message, in the room of the question", async () => {
  const { url, model, keys, adminKeys, mention, start } = await setUp({ security: { wot: "chat" } });
  const members = await Promise.all(
    [adminKeys, Keys.generate(), Keys.generate()].map(async (own) => ({
      key: own.publicKey,
      ...(await connect(own, url)),
    })),
  );
  const [admin, friend, stranger] = members;
  const everyone = [keys.publicKey, ...members.map(({ key }) => key)];
  await admin.client.sendEventBuilder(draft(3, "", [["p", friend.key.toHex()]]));
  await start();

  async function say(from, text, tags = []) {
    const readers = everyone.flatMap((key) => (key === from.key ? [] : [["p", key.toHex()]]));
    const rumor = draft(14, text, [...readers, ...tags]).build(from.key);
    for (const key of everyone) await from.client.giftWrap(key, rumor, []);
  }
  /** NIP-17: a room is a message's author and its `p` tags. */
  async function read({ client, find, key }) {
    const wraps = await find(new Filter().kind(new Kind(1059)).pubkey(key));
    const gifts = await Promise.all(wraps.map((wrap) => client.unwrapGiftWrap(wrap)));
    return gifts
      .map(({ sender, rumor }) => ({
        id: rumor.id.toHex(),
        text: rumor.content,
        room: [sender.toHex(), ...rumor.tags.flatMap((tag) => (tag.kind() === "p" ? tag.content() : []))].sort(),
      }))
      .sort((a, b) => a.id.localeCompare(b.id));
  }
  const heardByAll = (words) =>
    until(async () => {
      const found = (await Promise.all(members.map(read))).map((all) => all.find(({ text }) => text === words));
      return found.every(Boolean) && found[0];
    });

  await say(stranger, `${mention} The boat leaves at five.`);
  await say(admin, `${mention} one`);
  const { id } = await heardByAll("Heard: one");
  await say(friend, "two", [["e", id]]);
  await heardByAll("Heard: two");

  const [first, ...others] = await Promise.all(members.map(read));
  expect(others).toEqual([first, first]);
  expect(first.map(({ room }) => room)).toEqual(Array(5).fill(everyone.map((key) => key.toHex()).sort()));
  expect(model.requests).toHaveLength(2);
  expect(JSON.stringify(model.requests[0])).toContain("The boat leaves at five.");
});
