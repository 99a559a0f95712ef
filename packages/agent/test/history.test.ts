import { relayPool } from "@didactyl/agent";
import { call, type Seen } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { describe, expect, test } from "vitest";
import { spy, type World, world } from "./world.ts";

const stored = (w: World) => w.relay.find({ authors: [w.pubkey], kinds: [30078] });

describe("the conversation", () => {
  test("is stored, encrypted, once the thread is idle and not before", async () => {
    const w = world(["Noted."]);
    await w.start();
    await w.say("The fern is called Gustav.");
    expect(stored(w)).toEqual([]);
    await w.clock.advance(20_000);
    expect(stored(w)).toHaveLength(1);
    expect(JSON.stringify(stored(w))).not.toContain("Gustav");
  });

  test("of a runtime that may vanish is stored within seconds, and still keeps to a relay's limit", async () => {
    const w = world(({ user }) => user);
    w.relay.faults.writeLimit = { perMinute: 6, banAfter: 5 };
    await w.start({ mayVanish: true });
    await w.ask("First");
    expect(w.agent.status().unsent).toBe(1);
    await w.clock.advance(3000);
    expect([stored(w).length, w.agent.status().unsent]).toEqual([1, 0]);

    for (let n = 0; n < 40; n++) {
      await w.ask(`Quick ${n}`);
      await w.clock.advance(4000);
    }
    await w.clock.advance(60_000);
    expect(w.relay.writes.bans).toBe(0);
    const restored = await w.start({ storage: memoryStorage() });
    expect(restored.history()).toHaveLength(41);
  });

  test("comes back in an empty home, whole and with its labels, from events under 64 KiB", async () => {
    const w = world([call("read"), "Read."]);
    await w.start({ tools: [spy("read", { reads: ["foreign"] })], limits: { threadTokens: 50_000 } });
    for (const n of [1, 2, 3, 4, 5]) await w.ask(`Part ${n}: ${"語".repeat(5000)}`);
    await w.stop();
    expect(stored(w).length).toBeGreaterThan(2);
    for (const event of stored(w)) expect(JSON.stringify(event).length).toBeLessThan(65_536);
    w.model.script = [];
    await w.start({ storage: memoryStorage(), limits: { threadTokens: 50_000 } });
    expect((await w.ask("Where were we?")).labels).toEqual(["foreign"]);
    expect(w.shown().match(/Part \d: 語{5000}/g)).toHaveLength(5);
  });

  test("merges with what another runtime added or cleared", async () => {
    const w = world();
    const session = async (storage: World["storage"], ...texts: string[]) => {
      await w.start({ storage });
      for (const text of texts) await w.ask(text);
      await w.stop();
      await w.clock.advance(2000);
    };
    const other = memoryStorage();
    await session(w.storage, "first");
    await session(other, "second");
    await session(w.storage, "third");
    expect(w.shown()).toMatch(/first.*second.*third/);
    await session(other, "/new");
    await session(w.storage, "fourth");
    expect(w.shown()).not.toMatch(/first|second|third/);
  });

  test.each([1, 12])(
    "merges with one of %i exchanges on a relay that it meets late, but not what was cleared",
    async (count) => {
      const w = world();
      const other = w.network.add();
      const on = ({ url }) => ({ transport: relayPool([url], { WebSocket: w.network.WebSocket, clock: w.clock }) });
      await w.start();
      for (let n = 0; n < count; n++) await w.ask(`older ${n} ${"x".repeat(3000)}`);
      await w.stop();
      await w.clock.advance(5000);
      await w.start({ ...on(other), storage: memoryStorage() });
      await w.ask(`newer ${"x".repeat(3000)}`);
      await w.ask("newest");
      await w.clock.advance(20_000);
      await w.ask(`/relays add ${w.relay.url}`);
      await w.clock.advance(90_000);
      await w.stop();
      const stale = stored(w);

      await w.start({ storage: memoryStorage() });
      await w.ask("So?");
      expect(w.shown().match(/older \d+|newer|newest/g)).toHaveLength(count + 2);
      await w.ask("/new");
      await w.stop();
      other.wipe();
      for (const event of stale) other.put(event);
      await w.start({ ...on(other), storage: memoryStorage() });
      await w.ask("Anyone?");
      await w.clock.advance(20_000);
      await w.ask(`/relays add ${w.relay.url}`);
      await w.clock.advance(90_000);
      await w.ask("And now?");
      expect(w.shown()).toContain("Anyone?");
      expect(w.shown()).not.toMatch(/older \d|newer x|newest/);
    },
  );

  test("costs a five-minute schedule under 3 kB a firing", async () => {
    const w = world(() => "All is well. ".repeat(30));
    await w.start();
    const skill = { d: "check", content: "Check.", trigger: "cron", filter: "*/5 * * * *", tools: "" };
    await w.settle(w.agent.call("skill_create", skill));
    let bytes = 0;
    w.relay.onEvent((event) => {
      if (event.tags[0]?.[1].includes("history")) bytes += JSON.stringify(event).length;
    });
    await w.clock.advance(100 * 300_000);
    expect(w.admin.inbox.length).toBeGreaterThanOrEqual(99);
    expect(bytes / 100).toBeGreaterThan(400);
    expect(bytes / 100).toBeLessThan(3000);
  });

  test("keeps the fields that another runtime gave an exchange", async () => {
    const w = world();
    const steps = [{ role: "assistant", content: "Hi" }];
    const exchange = {
      id: "a",
      at: w.clock.now() - 9000,
      kind: "message",
      text: "Hi",
      steps,
      labels: [],
      mood: "calm",
    };
    const content = await w.signer.nip44.encrypt(w.pubkey, JSON.stringify({ version: 1, exchanges: [exchange] }));
    const tags = [["d", "didactyl/history"]];
    w.relay.put(await w.signer.signEvent({ kind: 30078, created_at: w.now() - 9, tags, content }));
    await w.start();
    await w.ask("Again");
    await w.stop();
    const { exchanges } = JSON.parse(await w.signer.nip44.decrypt(w.pubkey, stored(w)[0].content));
    expect(exchanges).toMatchObject([exchange, { text: "Again" }]);
  });

  test("leaves a record that it cannot read alone", async () => {
    const w = world();
    const junk = await w.signer.signEvent({
      kind: 30078,
      created_at: w.now() - 9,
      tags: [["d", "didactyl/history"]],
      content: "junk",
    });
    w.relay.put(junk);
    await w.start();
    expect(await w.say("Hello")).toEqual(["done"]);
    await w.stop();
    expect(stored(w).map(({ id }) => id)).toEqual([junk.id]);
    expect(w.warnings[0]?.message).toContain("cannot be decrypted");
  });
});

describe("a thread over its budget", () => {
  const isSummary = ({ system }: Seen) => system.startsWith("Summarise");
  const fill = async (w: World, count: number) => {
    for (let n = 0; n < count; n++) await w.say(`Message ${n}. ${"word ".repeat(200)}`);
  };

  test("is summarised by whole exchanges", async () => {
    const w = world((seen) => (isSummary(seen) ? `Gist of ${seen.user.match(/Message \d+/g)}` : "Noted."));
    await w.start({ limits: { threadTokens: 1000 } });
    await fill(w, 5);
    expect(w.shown()).toContain("Gist of Message 0,Message 1,Message 2");
    expect(w.shown().match(/Message \d\. word/g)).toEqual(["Message 3. word", "Message 4. word"]);
  });

  test("loses nothing while summaries fail", async () => {
    let failing = true;
    const w = world((seen) =>
      !isSummary(seen) ? "Noted." : failing ? new Error("down") : `Gist of ${seen.user.match(/Message \d+/g)}`,
    );
    await w.start({ limits: { threadTokens: 1000 } });
    await fill(w, 12);
    failing = false;
    await w.clock.advance(60_000);
    for (const text of ["a", "b", "c", "d"]) await w.say(text);
    for (let n = 0; n < 12; n++) expect(w.shown()).toMatch(new RegExp(`Message ${n}\\b`));
  });

  test("keeps its foreign label in the summary", async () => {
    const w = world([call("read")]);
    await w.start({ limits: { threadTokens: 1000 }, tools: [spy("read", { reads: ["foreign"] })] });
    await w.ask("Read it");
    w.model.script = (seen) => (isSummary(seen) ? "Gist." : "Noted.");
    await fill(w, 8);
    expect(w.shown()).not.toContain("Read it");
    expect((await w.ask("So?")).labels).toEqual(["foreign"]);
  });
});
