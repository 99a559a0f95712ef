import { createInbox, DAY, relayPool, seconds } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

/** An inbox that has read 60 backdated wraps. `refuses` may give a reason to close a REQ with these filters. */
async function caughtUp(faults = {}, refuses = (_) => undefined) {
  const scene = world([faults]);
  const { clock, person, relay } = scene;
  const traffic = { events: 0, refused: 0 };
  class Counted extends scene.WebSocket {
    constructor(url) {
      super(url);
      this.addEventListener("message", ({ data }) => {
        if (data.startsWith('["EVENT"')) traffic.events++;
      });
    }
    send(text) {
      const [type, , ...filters] = JSON.parse(text);
      const before = relay.faults.refuseRequests;
      const reason = type === "REQ" && refuses(filters);
      if (!reason) return super.send(text);
      traffic.refused++;
      queueMicrotask(() => (relay.faults.refuseRequests = reason));
      super.send(text);
      queueMicrotask(() => (relay.faults.refuseRequests = before));
    }
  }
  const network = await scene.network({ transport: relayPool([relay.url], { WebSocket: Counted, clock }) });
  const began = seconds(clock);
  const send = (text, ago) => person.send(network.pubkey, text, "nip17", { wrappedAt: began - ago });
  for (let index = 1; index <= 60; index++) await send("old", index * 2000);
  const texts = [];
  const inbox = createInbox(network, {
    since: () => began - DAY,
    admits: () => true,
    senders: () => ({ first: [], anyone: false }),
    isKnown: async () => false,
    onMessages: async (messages) => void texts.push(...messages.map(({ text }) => text)),
  });
  await scene.after(1000, inbox.listen(1000));
  expect(texts.splice(0)).toHaveLength(60);

  /** Gives how many events the relay sent after the gap. */
  async function gap(during = async () => {}) {
    relay.faults.down = true;
    await during();
    traffic.events = 0;
    relay.faults.down = false;
    await clock.advance(10_000);
    expect(inbox.isCaughtUp()).toBe(true);
    return traffic.events;
  }
  return { clock, relay, send, texts, gap, traffic };
}

test("a reconnect fetches only what is new, however far it is backdated", async () => {
  const { clock, send, texts, gap } = await caughtUp();
  await send("live", 5001);
  await clock.advance(0);
  // The request for live events brings one.
  expect(await gap()).toBe(1);
  expect(await gap(() => send("missed", 47 * 3600))).toBe(2);
  expect(texts).toEqual(["live", "missed"]);
});

test.each([1, 2, 3])("wraps at any free dates come at once through a cap (seed %i)", async (seed) => {
  const { send, texts, gap } = await caughtUp({ cap: 5, duplicate: 0.2, reorder: 0.3, seed });
  const agos = Array.from({ length: 12 }, (_, index) => [
    1999 - index,
    2001 + ((index * seed * 15_838) % 160_000),
  ]).flat();
  await gap(() => Promise.all(agos.map((ago) => send("missed", ago))));
  expect(texts).toHaveLength(24);
});

test("a wrap in the very second of a known one is found by the full walk that follows", async () => {
  const { clock, send, texts, gap } = await caughtUp();
  await gap(() => send("hidden", 4000));
  expect(texts).toEqual([]);
  await clock.advance(6 * 3_600_000);
  expect(texts).toEqual(["hidden"]);
});

test("a live event that the relay never passed on is found within the hour, without the old ones", async () => {
  const { clock, relay, send, texts, traffic } = await caughtUp();
  relay.faults.silent = true;
  await send("dropped", 5001);
  await clock.advance(100);
  relay.faults.silent = false;
  traffic.events = 0;
  await clock.advance(60_000);
  expect(texts).toEqual([]);
  await clock.advance(3_540_000);
  expect([texts, traffic.events]).toEqual([["dropped"], 2]);
});

test("a relay that refuses several filters is read whole, and is not asked that way again", async () => {
  const { send, texts, gap, traffic } = await caughtUp(
    {},
    (filters) => filters.length > 1 && "invalid: too many filters",
  );
  for (const ago of [101, 102, 103, 104]) await gap(() => send(`${ago}`, ago));
  expect([texts, traffic.refused]).toEqual([["101", "102", "103", "104"], 1]);
});
