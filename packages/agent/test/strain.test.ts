// Wrong clocks, a full disk, a power cut, and a relay that withholds DMs.
import { relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, test } from "vitest";
import { HOUR_MS, spy, type World, world } from "./world.ts";

const heard = (w: World) => w.admin.inbox.map(({ text }) => text);
const create = (w: World, skill: object) =>
  w.settle(w.agent.call("skill_create", { d: "job", content: "Go.", ...skill }));

/** Storage that can be full, and that notes which writes were to reach the disk. */
function disk() {
  const inner = memoryStorage();
  const state = {
    ...inner,
    isFull: false,
    log: [] as string[],
    async write(changes, options) {
      if (state.isFull) throw new Error("No space left on device.");
      if (options?.durable) state.log.push("sync");
      return inner.write(changes);
    },
  };
  return state;
}

test("a schedule goes on after a clock that was far ahead is corrected", async () => {
  const w = world(() => "tick");
  await w.start();
  await create(w, { trigger: "cron", filter: "*/5 * * * *" });
  w.clock.jump(24_000 * HOUR_MS);
  await w.clock.advance(60_000);
  w.clock.jump(-24_000 * HOUR_MS);
  const before = w.model.requests.length;
  await w.clock.advance(600_000);
  expect(w.model.requests.length - before).toBe(2);
});

test("a clock that is set back fires no time twice, and one that boots behind repeats nothing", async () => {
  const w = world(() => "tick");
  await w.start();
  await create(w, { trigger: "cron", filter: "5 12 * * *" });
  await w.clock.advance(360_000);
  w.clock.jump(-180_000);
  await w.clock.advance(360_000);
  await w.stop();
  w.clock.jump(-400_000 * HOUR_MS);
  await w.start();
  w.clock.jump(400_000 * HOUR_MS);
  await w.clock.advance(120_000);
  expect(w.model.requests).toHaveLength(1);
});

test("a subscription that was made with a fast clock fires once that is corrected", async () => {
  const w = world(() => "seen");
  const author = w.person();
  await w.start();
  w.clock.jump(2 * HOUR_MS);
  await create(w, { trigger: "nostr-subscription", filter: JSON.stringify({ kinds: [1], authors: [author.pubkey] }) });
  await w.clock.advance(10_000);
  w.clock.jump(-2 * HOUR_MS);
  await w.clock.advance(10_000);
  await author.publish({ kind: 1, content: "news" });
  await w.clock.advance(1000);
  expect(w.model.requests).toHaveLength(1);
});

test("a reminder that falls due on a full disk comes once there is room, and the status says why it waits", async () => {
  const [w, storage] = [world(), disk()];
  await w.start({ storage });
  await w.settle(w.agent.call("reminder_set", { text: "pills", when: new Date(w.clock.now() + 60_000).toISOString() }));
  storage.isFull = true;
  await w.clock.advance(300_000);
  expect([heard(w), w.agent.status().storageError]).toEqual([[], "No space left on device."]);
  storage.isFull = false;
  await w.clock.advance(10_000);
  expect([heard(w), w.agent.status().storageError]).toEqual([[expect.stringMatching(/^Reminder: pills/)], undefined]);
});

test("a run waits out a full disk, and acts once", async () => {
  const storage = disk();
  const act = spy("act", { effect: "send" });
  const w = world(({ results }) => {
    storage.isFull = results.length === 0;
    return results.length === 0 ? call("act") : "done";
  });
  await w.start({ storage, tools: [act] });
  await w.say("Act");
  await w.clock.advance(120_000);
  expect(act.calls).toHaveLength(0);
  storage.isFull = false;
  await w.clock.advance(10_000);
  expect([act.calls.length, heard(w)]).toEqual([1, ["done"]]);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])("a disk that fills at a run's write %i only delays it", async (nth) => {
  const storage = disk();
  const { write } = storage;
  const w = world(({ results }) => results[0] ?? call("nostr_post", { content: "gm" }));
  await w.start({ storage, tools: [nostrTools()] });
  await w.settle(w.agent.call("memory_save", { content: "The admin likes tea." }));
  await w.clock.advance(60_000);
  let writes = 0;
  storage.write = (changes, options) => {
    storage.isFull ||= ++writes === nth;
    return write(changes, options);
  };
  await w.say("Post gm");
  await w.clock.advance(30_000);
  storage.isFull = false;
  await w.clock.advance(120_000);
  expect(heard(w).filter((text) => text.startsWith("{") || text.includes("could not"))).toEqual([
    expect.stringContaining('"success":true'),
  ]);
  expect(w.relay.find({ kinds: [1] })).toHaveLength(1);
});

test("the disk is synced before an effect, and not for plain chat", async () => {
  const storage = disk();
  const act = spy("act", { effect: "send", run: () => storage.log.push("effect") });
  const w = world(({ user, results }) => (user === "Act" && results.length === 0 ? call("act") : "done"));
  await w.start({ storage, tools: [act] });
  await w.say("Hi");
  expect(storage.log).toEqual([]);
  await w.say("Act");
  expect(storage.log).toEqual(["sync", "effect"]);
});

test("a relay that withholds DMs is named with its reason, asked seldom, and used again when it relents", async () => {
  const w = world(() => "Hello");
  const deaf = w.network.add();
  const frames = { auths: 0, refusals: 0, relents: false };
  class StrictSocket extends w.network.WebSocket {
    listeners: ((event: { data: string }) => void)[] = [];
    constructor(readonly url: string) {
      super(url);
    }
    addEventListener(type: string, listener) {
      if (type === "message") this.listeners.push(listener);
      super.addEventListener(type, listener);
    }
    send(text: string) {
      const [type, first, filter] = JSON.parse(text);
      const reply = (...frame: unknown[]) =>
        queueMicrotask(() => this.listeners.forEach((each) => void each({ data: JSON.stringify(frame) })));
      if (this.url !== deaf.url || frames.relents) return super.send(text);
      if (type === "AUTH")
        return reply("OK", first.id, false, `error: no address is set (${++frames.auths && "sorry"})`);
      if (type !== "REQ" || !filter.kinds?.every((kind: number) => kind === 4 || kind === 1059))
        return super.send(text);
      if (frames.refusals++ === 0) reply("AUTH", "challenge");
      reply("CLOSED", first, "ERROR: auth-required: sign in");
    }
  }
  await w.start({ transport: relayPool([deaf.url, w.relay.url], { WebSocket: StrictSocket, clock: w.clock }) });
  await w.clock.advance(24 * HOUR_MS);
  const [status] = await w.say("/status");
  expect(status).toContain(`${deaf.url}: connected, but delivers no DMs (error: no address is set (sorry))`);
  expect(status).toMatch(new RegExp(`${w.relay.url}: connected$`));
  expect(w.warnings.filter(({ code }) => code === "relay_withholds_dms")).toHaveLength(1);
  expect(frames.auths).toBeLessThan(20);
  expect(frames.refusals).toBeLessThan(30);
  frames.relents = true;
  await w.clock.advance(6 * HOUR_MS);
  expect(w.agent.status().relays.map(({ withholdsDms }) => withholdsDms)).toEqual([undefined, undefined]);
});
