import { once } from "node:events";
import { createServer } from "node:net";
import { applesauceTransport } from "@didactyl/nostr/applesauce";
import { nostrToolsTransport } from "@didactyl/nostr/nostr-tools";
import { checkTransport, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { WebSocket as RealWebSocket } from "ws";
import { serveOutsideRelay } from "../../../apps/daemon/test/outside-relay.ts";
import { fakeTimers, pools } from "../test/pools.ts";
import { collect } from "../test/world.ts";

const NOTES = [{ kinds: [1] }];

/** An app with a pool and one relay. `sockets` are all that the pool has made. */
function appWith(makePool, faults) {
  const advance = fakeTimers();
  const network = memoryRelays();
  const relay = network.add(undefined, faults);
  const sockets = [];
  const sent = [];
  class Recorded extends network.WebSocket {
    constructor(url) {
      super(url);
      sockets.push(this);
    }
    send(text) {
      sent.push(JSON.parse(text));
      super.send(text);
    }
  }
  const app = makePool(Recorded);
  const person = testPerson(relay);
  return {
    ...{ advance, network, relay, sockets, sent, app, person },
    post: (content) => person.publish({ kind: 1, content }),
    openSockets: () => sockets.filter(({ readyState }) => readyState === 1).length,
    async after(ms, work) {
      await advance(ms);
      return work;
    },
    open(options) {
      const transport = app.transport([relay.url], options);
      transport.open({ signer: testPerson([]).signer });
      return transport;
    },
  };
}

describe.each(Object.entries(pools))("over %s", (_, makePool) => {
  it("keeps the contract", async () => {
    const make = ({ urls, WebSocket }) => makePool(WebSocket).transport(urls);
    expect(await checkTransport(make, { advance: fakeTimers() })).toHaveLength(18);
  }, 120_000);

  it("shares one socket with the app and another transport, and leaves it to them", async () => {
    const { app, relay, open, post, advance, sockets, sent } = appWith(makePool);
    const feed = [];
    app.listen(relay.url, ({ content }) => feed.push(content));
    const [first, second] = [open(), open()];
    const [firstSaw, secondSaw] = [collect(first), collect(second)];
    await advance(100);
    await post("one");
    await advance(100);
    first.close();
    await post("two");
    await advance(100);
    second.close();
    await advance(120_000);
    await post("three");
    await advance(100);

    expect([[...firstSaw.texts], [...secondSaw.texts]]).toEqual([["one"], ["one", "two"]]);
    expect(feed).toEqual(["one", "two", "three"]);
    expect(sockets).toHaveLength(1);
    const idsOf = (verb) => sent.filter(([first]) => first === verb).map(([, id]) => id);
    expect(idsOf("REQ").filter((id) => !idsOf("CLOSE").includes(id))).toHaveLength(1);
  });

  it("keeps the connection from being closed as idle, until it is closed itself", async () => {
    const { app, relay, open, post, advance, after, sockets, openSockets } = appWith(makePool);
    const transport = open();
    await after(100, app.publish(relay.url, await post("by the app")));
    await advance(120_000);
    expect([sockets.length, openSockets()]).toEqual([1, 1]);
    transport.close();
    await advance(60_000);
    expect(openSockets()).toBe(0);
  });

  it("still has one socket with the app after an outage", async () => {
    const { app, relay, open, post, advance, after, openSockets } = appWith(makePool);
    app.listen(relay.url, () => {});
    const seen = collect(open());
    await advance(100);
    relay.faults.down = true;
    await post("missed");
    await advance(45_000);
    relay.faults.down = false;
    await advance(120_000);
    await after(100, app.publish(relay.url, await post("by the app")));
    expect([...seen.texts]).toEqual(["missed", "by the app"]);
    expect(openSockets()).toBe(1);
  });

  it("connects again when the app closes its connections", async () => {
    const { app, open, post, advance, openSockets } = appWith(makePool);
    const seen = collect(open());
    await advance(100);
    app.close();
    await post("missed");
    await advance(5000);
    expect([[...seen.texts], openSockets()]).toEqual([["missed"], 1]);
  });

  it("answers a challenge that came before it, although the app has signed in with another key", async () => {
    const { app, relay, open, person, advance, after, sent } = appWith(makePool, { auth: "connect" });
    app.listen(relay.url, () => {});
    await advance(100);
    await after(100, app.signIn(relay.url, person.signer));
    expect((await after(100, open().query(NOTES))).answered).toEqual([relay.url]);
    expect(new Set(sent.filter(([verb]) => verb === "AUTH").map(([, { pubkey }]) => pubkey)).size).toBe(2);
  });

  it("lets the app sign in on a connection that it opened", async () => {
    const { app, relay, open, person, advance, after, sent } = appWith(makePool, { auth: "connect" });
    open();
    await advance(100);
    await after(100, app.signIn(relay.url, person.signer));
    expect(sent.at(-1)).toMatchObject(["AUTH", { pubkey: person.pubkey }]);
  });

  it("reaches relays that others name through a GuardedWebSocket, if given one", async () => {
    const { network, open, after, sockets } = appWith(makePool);
    const { url } = network.add();
    const transport = open({ GuardedWebSocket: network.WebSocket });
    expect((await after(100, transport.query(NOTES, { relays: [url] }))).answered).toEqual([url]);
    expect(sockets).toHaveLength(1);
  });

  it("works over real sockets, with a relay of another make", async () => {
    const { url } = await serveOutsideRelay();
    const app = makePool(RealWebSocket);
    const transport = app.transport([url]);
    onTestFinished(() => [transport.close(), app.close()]);
    const person = testPerson([]);
    transport.open({ signer: person.signer });
    const seen = collect(transport);
    expect((await transport.publish(await person.publish({ kind: 1, content: "gm" }))).answered).toEqual([url]);
    expect((await transport.query(NOTES)).events).toMatchObject([{ content: "gm" }]);
    await vi.waitFor(() => expect([...seen.texts]).toEqual(["gm"]), 10_000);
  });

  it("outlives a handshake that stalls", async () => {
    const server = createServer((socket) => onTestFinished(() => socket.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    const advance = fakeTimers();
    const transport = makePool(RealWebSocket).transport([`ws://127.0.0.1:${server.address().port}`]);
    const down = new Promise((onStatus) => transport.open({ signer: testPerson([]).signer, onStatus }));
    const [socket] = await once(server, "connection");
    const givenUp = once(socket.resume(), "close");
    void down.then(() => transport.close());
    await advance(10_000);
    expect(await down).toMatchObject({ state: "down", reason: expect.stringContaining("timed out") });
    await givenUp;
  });
});

it("obeys a nostr-tools pool's allowConnectingToRelay", async () => {
  const { app, network, relay, open, after, sockets } = appWith(pools["nostr-tools"]);
  const barred = network.add();
  app.pool.allowConnectingToRelay = (url, [operation]) => operation === "read" && !url.startsWith(barred.url);
  const transport = open();
  const refusal = { reason: expect.stringContaining("allowConnectingToRelay") };

  const read = await after(100, transport.query(NOTES, { relays: [relay.url, barred.url] }));
  expect(read).toMatchObject({ answered: [relay.url], failed: [refusal] });
  const written = await after(100, transport.publish(await testPerson([]).publish({ kind: 1 })));
  expect(written).toMatchObject({ answered: [], failed: [refusal] });
  expect([sockets.length, relay.writes.sent]).toEqual([1, 0]);
});

it.each(Object.entries({ nostrToolsTransport, applesauceTransport }))(
  "%s refuses what is not its pool",
  (_, adapter) => {
    expect(() => adapter(["wss://relay.example"])).toThrow(/Pass a \w+Pool/);
  },
);
