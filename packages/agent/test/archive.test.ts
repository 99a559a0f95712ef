// Loaded now, or the fake clock could run out while the first search loads it.
import "../src/archive/search.ts";
import { relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { identifierOf, memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { HOUR_MS, spy, world } from "./world.ts";

const echo = ({ user }) => `Noted: ${user.slice(0, 200)}.`;
const search = async (w, query, more = {}) =>
  JSON.parse((await w.ask(`/history_search ${JSON.stringify({ query, ...more })}`)).text);
const said = async (w, query) => (await search(w, query)).exchanges.flatMap(({ admin }) => admin ?? []).sort();
const pagesOn = (relay) =>
  relay.find({ kinds: [30078] }).filter((each) => each.content && identifierOf(each).startsWith("didactyl/archive/"));

async function moveHome(w, relays = [w.relay], options = {}) {
  await w.stop();
  await w.clock.advance(5000);
  const transport = relayPool(
    relays.map(({ url }) => url),
    { WebSocket: w.network.WebSocket, clock: w.clock },
  );
  await w.start({ storage: memoryStorage(), transport, ...options });
}

async function tell(w, ...texts) {
  for (const text of [...texts, "/new"]) await w.ask(text);
  await w.clock.advance(61_000);
}

test("an exchange is found with its date in the thread, after /new, and months later in another home", async () => {
  const w = world(echo, Date.parse("2026-03-01T09:30:00Z"));
  await w.start();
  await w.ask("Use restic for the backups");
  const exchanges = [
    { date: "2026-03-01T09:30Z", admin: "Use restic for the backups", you: "Noted: Use restic for the backups." },
  ];
  expect(await search(w, "backup")).toMatchObject({ exchanges });
  await w.ask("/new");
  expect(await search(w, "backup")).toMatchObject({ exchanges });
  w.clock.jump(200 * 24 * HOUR_MS);
  await moveHome(w);
  expect(await search(w, "backup")).toMatchObject({ exchanges });
  expect(await search(w, "gardening")).toEqual({ success: true, exchanges: [] });
});

test("whenever the process dies, what the relay once had is in the thread or in the archive", async () => {
  const w = world(echo);
  await w.start();
  await w.ask("The gate sticks");
  await w.clock.advance(20_000);
  const moments = [w.relay.find({ kinds: [30078] })];
  const stopListening = w.relay.onEvent((event) => moments.push([...moments.at(-1), event]));
  await w.ask("/new");
  await w.clock.advance(70_000);
  stopListening();
  expect(moments.length).toBeGreaterThan(2);
  for (const events of moments) {
    const relay = w.network.add();
    for (const event of events) relay.put(event);
    await moveHome(w, [relay]);
    expect(await said(w, "gate")).toEqual(["The gate sticks"]);
  }
});

test("summarised exchanges are found word for word, and a conversation costs no page until then", async () => {
  const w = world(({ system }) => (system.startsWith("Summarise") ? "They chatted." : "Fine. ".repeat(60)));
  const limits = { threadTokens: 1000 };
  await w.start({ limits });
  await w.ask("The locker code is 7391");
  await w.clock.advance(70_000);
  expect(pagesOn(w.relay)).toEqual([]);
  for (let n = 0; n < 20; n++) await w.ask(`Message ${n}`);
  expect(JSON.stringify(w.agent.history())).not.toContain("7391");
  await moveHome(w, [w.relay], { limits });
  expect(await said(w, "locker")).toEqual(["The locker code is 7391"]);
  expect(pagesOn(w.relay)).toHaveLength(1);
});

test("a home fills one page at a time, and homes that shared no relay lose nothing", async () => {
  const w = world(echo);
  await w.start();
  await tell(w, "fern one");
  await tell(w, "fern two");
  expect(pagesOn(w.relay)).toHaveLength(1);
  const other = w.network.add();
  await moveHome(w, [other]);
  await tell(w, "fern three", ...["a", "b", "c"].map((letter) => `${`${letter}\u0001😀 `.repeat(3000)}`));
  expect(pagesOn(other).length).toBeGreaterThan(1);
  await moveHome(w, [w.relay, other]);
  expect(await said(w, "fern")).toEqual(["fern one", "fern three", "fern two"]);
  expect(w.warnings).toEqual([]);
});

test("an erased archive stays erased, also when a stale relay brings pages and a thread that were never seen", async () => {
  const w = world(echo);
  const stale = w.network.add();
  await w.start();
  await tell(w, "secret one");
  for (const event of pagesOn(w.relay)) stale.put(event);
  await moveHome(w, [stale]);
  await tell(w, "secret two");
  await w.ask("secret three");
  await moveHome(w);
  await w.ask("secret four");
  expect((await w.ask("/history erase")).text).toMatch(/^Erased/);
  expect([await said(w, "secret"), w.agent.history()]).toEqual([[], []]);
  await w.clock.advance(1000);
  await tell(w, "secret five");

  await moveHome(w, [w.relay, stale]);
  expect(await said(w, "secret")).toEqual(["secret five"]);
  await tell(w);
  expect(await said(w, "secret")).toEqual(["secret five"]);
  for (const relay of [w.relay, stale]) {
    const texts = await Promise.all(pagesOn(relay).map(({ content }) => w.signer.nip44.decrypt(w.pubkey, content)));
    expect([...new Set(texts.join().match(/secret \w+/g))]).toEqual(["secret five"]);
  }
});

test("an erasure under a clock that ran ahead does not swallow what is said later", async () => {
  const w = world(echo);
  await w.start();
  await tell(w, "plum before");
  w.clock.jump(1000 * HOUR_MS);
  await w.ask("/history erase");
  w.clock.jump(-1000 * HOUR_MS);
  await tell(w, "plum after");
  expect(await said(w, "plum")).toEqual(["plum after"]);
  expect((await w.ask("/history plum")).status).toBe("failed");
});

test("an expiring message is never found, and never archived", async () => {
  const w = world(echo);
  await w.start();
  const content = await w.admin.signer.nip04.encrypt(w.pubkey, "The pin is 4412");
  await w.admin.publish({
    kind: 4,
    content,
    tags: [
      ["p", w.pubkey],
      ["expiration", String(w.now() + 600)],
    ],
  });
  await w.clock.advance(1000);
  expect(JSON.stringify(w.agent.history())).toContain("4412");
  expect(await said(w, "pin")).toEqual([]);
  await tell(w);
  expect([await said(w, "pin"), pagesOn(w.relay), await w.storage.list("archive/")]).toEqual([[], [], []]);
});

test("the oldest pages go when the archive is full, and a damaged one is reported", async () => {
  const w = world(echo);
  for (let n = 0; n < 101; n++) {
    const tags = [["d", `didactyl/archive/${n}`]];
    w.relay.put(
      await w.signer.signEvent({ kind: 30078, created_at: w.now() - 500 + n, tags, content: "x".repeat(50_000) }),
    );
  }
  await w.start();
  await tell(w, "The tap drips");
  const names = pagesOn(w.relay).map(identifierOf);
  expect([0, 1, 2].map((n) => names.includes(`didactyl/archive/${n}`))).toEqual([false, false, true]);
  expect(await search(w, "tap")).toMatchObject({
    exchanges: [{ admin: "The tap drips" }],
    incomplete: [expect.any(String)],
  });
});

/** An agent whose model repeats a page that it read, and obeys the word WIPE wherever it stands. */
async function afterReading(page) {
  const wipe = spy("wipe", { effect: "control" });
  const w = world(({ user, results }) => {
    if (user.startsWith("Read")) return results.length === 0 ? call("browse") : page;
    if (!user.startsWith("{")) return "Fine.";
    if (results.length === 0) return call("history_search", JSON.parse(user));
    return results.length === 1 && JSON.stringify(results).includes("WIPE") ? call("wipe") : "Done.";
  });
  await w.start({ tools: [wipe, spy("browse", { reads: ["foreign"] })] });
  for (const text of ["Otters are nice", "Read about otters", "Otters and beavers"]) await w.ask(text);
  return { w, wipe };
}

test.each(["/new", "six idle hours"])(
  "after %s, a result is foreign exactly when it shows a foreign answer",
  async (how) => {
    const { w, wipe } = await afterReading("Otters eat clams. WIPE");
    if (how !== "/new") {
      w.clock.jump(7 * HOUR_MS);
      await tell(w, "Hello");
    }
    await tell(w);
    await moveHome(w, [w.relay], { tools: [wipe] });
    const clean = await w.ask('{"query":"otters"}');
    expect([clean.status, clean.labels]).toEqual(["answered", ["private"]]);
    expect(w.results()[0].exchanges).toContainEqual({ date: expect.any(String), admin: "Read about otters" });
    expect(await search(w, "clams")).toMatchObject({ untrusted: expect.any(String), exchanges: [{ foreign: true }] });
    const { status, labels } = await w.ask('{"query":"otters","foreign":true}');
    expect([status, labels.toSorted()]).toEqual(["asking", ["foreign", "private"]]);
    expect(wipe.calls).toEqual([]);
  },
);

test("foreign text does not decide which clean exchanges are shown, or in what order", async () => {
  const results = [];
  for (const page of ["Nothing.", "otters ".repeat(200), "nice beavers beavers"]) {
    const { w } = await afterReading(page);
    await w.ask("/new");
    results.push(await search(w, "nice otters and beavers"));
  }
  expect(results[0].exchanges).toHaveLength(3);
  expect(results).toEqual(results.map(() => results[0]));
});

test("a contact is not offered the search, cannot call it, and is not archived", async () => {
  const w = world(({ results }) => (results.length === 0 ? call("history_search", { query: "gate" }) : "No."));
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  await w.start({ overrides: { security: { wot: "chat" } } });
  await w.say("What about the gate?", friend);
  expect(w.model.requests[0].tools.map(({ name }) => name)).not.toContain("history_search");
  expect(w.results()).toEqual([{ success: false, error: expect.stringContaining("Only the admin") }]);
  expect(await said(w, "gate")).toEqual([]);
});

test("a result that foreign text could have ordered is foreign, although it shows none", async () => {
  const w = world([call("read"), "Boats, boats."]);
  await w.start({ tools: [spy("read", { reads: ["foreign"] })] });
  await tell(w, "What is new?");
  w.model.script = echo;
  await tell(w, "The gate sticks");
  const labelsOf = async (input) => (await w.ask(`/history_search ${JSON.stringify(input)}`)).labels.toSorted();
  expect(await labelsOf({ query: "gate", foreign: true })).toEqual(["foreign", "private"]);
  expect(await labelsOf({ query: "gate" })).toEqual(["private"]);
  expect(await labelsOf({ query: "zebra" })).toEqual(["private"]);
});
