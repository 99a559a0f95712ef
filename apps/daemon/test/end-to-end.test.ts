// The built daemon between a relay (@nostr-relay/core) and a client (rust-nostr) that share no code with it.
import {
  Client,
  Duration,
  EventBuilder,
  Filter,
  Keys,
  Kind,
  loadWasmSync,
  NostrSigner,
  PublicKey,
  Tag,
} from "@rust-nostr/nostr-sdk";
import { expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

const JOKE = "Why did the ostrich cross the relay? To get to the other site. 🐦";

vi.stubGlobal("WebSocket", WebSocket);
loadWasmSync();

async function connect(keys, url) {
  const signer = NostrSigner.keys(keys);
  // A client consumes the signer that it is given.
  const client = new Client(NostrSigner.keys(keys));
  await client.addRelay(url);
  await client.connect();
  await client.waitForConnection(Duration.fromSecs(20));
  onTestFinished(() => client.shutdown());

  const find = async (filter) => (await client.fetchEvents(filter, Duration.fromSecs(10))).toVec();
  const toMe = (kind) => find(new Filter().kind(new Kind(kind)).pubkey(keys.publicKey));
  const nip04 = {
    async send(to, text) {
      const draft = new EventBuilder(new Kind(4), await signer.nip04Encrypt(to, text));
      await client.sendEventBuilder(draft.tags([Tag.publicKey(to)]));
    },
    async inbox() {
      const open = async ({ author, content }) => ({
        from: author.toBech32(),
        text: await signer.nip04Decrypt(author, content),
      });
      return Promise.all((await toMe(4)).map(open));
    },
  };
  const nip17 = {
    send: (to, text) => client.sendPrivateMsg(to, text),
    async inbox() {
      const gifts = await Promise.all((await toMe(1059)).map((wrap) => client.unwrapGiftWrap(wrap)));
      return gifts.map(({ sender, rumor }) => ({ from: sender.toBech32(), text: rumor.content }));
    },
  };
  return { find, nip04, nip17 };
}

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
  expect(model.requests[0].messages.at(-1)).toEqual({ role: "user", content: "Post a joke" });
  for (const kind of [10002, 10050]) expect((await byAgent(kind))[0].asJson()).toContain(relay.url);
});
