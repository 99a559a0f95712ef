// The built daemon between a relay (@nostr-relay/core) and a client (rust-nostr) that share no code with it.
import { Filter, Keys, Kind, PublicKey } from "@rust-nostr/nostr-sdk";
import { expect, it, vi } from "vitest";
import { makeHome } from "./home.ts";
import { calling, serveModel, typed } from "./model.ts";
import { connect } from "./outside-client.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

const JOKE = "Why did the ostrich cross the relay? To get to the other site. 🐦";

it.each([
  ["nip04", "nip17"],
  ["nip17", "nip04"],
])("posts a joke when the admin asks by %s, and answers the same way", async (protocol, other) => {
  const relay = await serveOutsideRelay();
  const model = await serveModel(({ role, content }) =>
    role === "tool"
      ? { content: `Posted ${JSON.parse(content).event_id}` }
      : calling("nostr_post", { kind: 1, content: JOKE }),
  );
  const adminKeys = Keys.generate();
  const home = makeHome({ admin: { pubkey: adminKeys.publicKey.toBech32() }, relays: [relay.url], llm: model.llm });
  const daemon = await home.start();
  const agent = PublicKey.parse(daemon.ready.npub);
  const [admin, stranger] = await Promise.all([adminKeys, Keys.generate()].map((keys) => connect(keys, relay.url)));

  await stranger[protocol].send(agent, "Post my advert");
  await admin[protocol].send(agent, "Post a joke");
  await vi.waitFor(async () => expect(await admin[protocol].inbox()).not.toEqual([]), 20_000);
  // Once it has stopped, whatever is missing will stay so.
  expect((await daemon.stop()).code).toBe(0);

  const byAgent = (kind) => admin.find(new Filter().author(agent).kind(new Kind(kind)));
  const notes = await byAgent(1);
  expect(notes.map((note) => [note.content, note.verify()])).toEqual([[JOKE, true]]);
  expect(await admin[protocol].inbox()).toEqual([{ from: daemon.ready.npub, text: `Posted ${notes[0].id.toHex()}` }]);
  expect([await admin[other].inbox(), await stranger[protocol].inbox()]).toEqual([[], []]);
  expect(model.requests).toHaveLength(2);
  expect(typed(model.requests[0].messages.at(-1).content)).toBe("Post a joke");
  for (const kind of [10002, 10050]) expect((await byAgent(kind))[0].asJson()).toContain(relay.url);
});
