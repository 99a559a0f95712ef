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
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";

export { Filter, Keys, Kind, PublicKey };

loadWasmSync();

/** An event to sign or to wrap, with its tags as lists. */
export const draft = (kind, content, tags) =>
  new EventBuilder(new Kind(kind), content).tags(tags.map((tag) => Tag.parse(tag)));

/** A rust-nostr client, which shares no code with ours. */
export async function connect(keys, url) {
  vi.stubGlobal("WebSocket", WebSocket);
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
      await client.sendEventBuilder(draft(4, await signer.nip04Encrypt(to, text), [["p", to.toHex()]]));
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
    /** A kind 15, whose tags describe the encrypted file at `url`. */
    sendFile(to, url, tags) {
      return client.giftWrap(to, draft(15, url, [["p", to.toHex()], ...tags]).build(keys.publicKey), []);
    },
    async inbox() {
      const gifts = await Promise.all((await toMe(1059)).map((wrap) => client.unwrapGiftWrap(wrap)));
      return gifts.map(({ sender, rumor }) => ({ from: sender.toBech32(), text: rumor.content }));
    },
  };
  return { client, find, nip04, nip17 };
}
