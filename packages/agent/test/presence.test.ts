import { type AgentOptions, type LocalStorage, relayPool } from "@didactyl/agent";
import { call, scriptedModel } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { HOUR_MS, never, spy, type World, world } from "./world.ts";

/** A runtime whose network can be cut, as a sleep or a crash would. It answers with its own name. */
async function runtime(w: World, name: string, options: Partial<AgentOptions> = {}) {
  const sockets = new Set<{ close(): void }>();
  let online = true;
  class CuttableSocket extends w.network.WebSocket {
    constructor(url: string) {
      super(online ? url : "wss://nowhere.example");
      sockets.add(this);
    }
  }
  const model = scriptedModel(({ user }) => `${name}: ${user}`);
  const transport = relayPool([w.relay.url], { WebSocket: CuttableSocket, clock: w.clock });
  const agent = await w.start({
    role: "shared",
    runtimeName: name,
    storage: memoryStorage(),
    transport,
    model,
    ...options,
  });
  return {
    agent,
    model,
    role: () => agent.status().role,
    stop: () => w.settle(agent.stop()),
    setOnline(value: boolean) {
      online = value;
      if (!online) for (const socket of sockets) socket.close();
    },
  };
}

const heard = (w: World) => w.admin.inbox.map(({ text }) => text);

async function copyOf(storage: LocalStorage) {
  const copy = memoryStorage();
  await copy.write(Object.fromEntries(await storage.list("")));
  return copy;
}

test("a second runtime stands by, still serves its own caller, and takes over when the first stops", async () => {
  const w = world();
  const a = await runtime(w, "a");
  const b = await runtime(w, "b");
  expect(b.agent.status()).toMatchObject({ role: "standby", activeElsewhere: "a" });
  await w.clock.advance(200_000);
  await w.say("one");
  await w.say("two", w.admin, "nip17");
  expect((await w.settle(b.agent.ask("local"))).text).toBe("b: local");
  await a.stop();
  await w.say("three");
  await w.clock.advance(5000);
  expect(heard(w)).toEqual(["a: one", "a: two", "b: three"]);
});

test.each(["nip04", "nip17"] as const)(
  "after 90 s of silence the standby runs the rest over %s, and the sleeper repeats none of it",
  async (protocol) => {
    const w = world();
    const a = await runtime(w, "a");
    const b = await runtime(w, "b");
    await w.say("one", w.admin, protocol);
    a.setOnline(false);
    await w.say("two", w.admin, protocol);
    await w.clock.advance(89_000);
    expect(heard(w)).toEqual(["a: one", "b: two"]);
    await b.stop();
    await w.say("three", w.admin, protocol);
    a.setOnline(true);
    await w.clock.advance(60_000);
    expect(heard(w)).toEqual(["a: one", "b: two", "a: three"]);
  },
);

test("a run that had begun to act is reported and not repeated", async () => {
  const w = world();
  const pay = spy("pay", { effect: "control", run: never });
  const options = { tools: [pay], model: scriptedModel([call("pay")]) };
  const a = await runtime(w, "a", options);
  await runtime(w, "b", options);
  await w.say("Pay");
  a.setOnline(false);
  await w.clock.advance(90_000);
  expect(pay.calls).toHaveLength(1);
  expect(heard(w)).toEqual([expect.stringContaining("not repeated it")]);
});

test("plain chat writes no record of runs", async () => {
  const w = world();
  await runtime(w, "a");
  await w.say("Hello");
  expect(w.relay.find({ kinds: [30078] }).map(({ tags }) => tags[0]?.[1])).toEqual(["didactyl/presence"]);
});

test("a crashed home reclaims its place at once, and an old copy of it repeats nothing", async () => {
  const w = world();
  const storage = memoryStorage();
  const a = await runtime(w, "a", { storage });
  const backup = await copyOf(storage);
  await w.say("one", w.admin, "nip17");
  await w.say("two");
  a.setOnline(false);
  const restored = await runtime(w, "restored", { storage: backup });
  expect(restored.role()).toBe("active");
  await w.say("three");
  expect(heard(w)).toEqual(["a: one", "a: two", "restored: three"]);
});

test("a runtime that takes over with a slow clock does not answer again what it had in hand", async () => {
  const w = world();
  const storage = memoryStorage();
  const a = await runtime(w, "a", { storage, model: scriptedModel(never) });
  const b = await runtime(w, "b");
  await w.say("one");
  const crashed = await copyOf(storage);
  a.setOnline(false);
  await w.clock.advance(60_000);
  expect(heard(w)).toEqual(["b: one"]);
  await b.stop();
  await runtime(w, "a", { storage: crashed, clock: { ...w.clock, now: () => w.clock.now() - HOUR_MS } });
  await w.clock.advance(60_000);
  expect([heard(w), w.agent.status().role]).toEqual([["b: one"], "active"]);
});

test("a viewer waits to be told, and then the other stands by", async () => {
  const w = world();
  const tab = await runtime(w, "tab", { role: "viewer" });
  await w.clock.advance(100_000);
  const a = await runtime(w, "a");
  await w.say("one");
  await w.settle(tab.agent.takeOver());
  await w.say("two");
  expect([a.role(), tab.role()]).toEqual(["standby", "active"]);
  expect(heard(w)).toEqual(["a: one", "tab: two"]);
});

test("a take-over goes on from the last DM, and is handed back, unless nobody is there to take it", async () => {
  const w = world();
  const a = await runtime(w, "a");
  const b = await runtime(w, "b");
  await w.say("one");
  await w.settle(b.agent.takeOver());
  await w.say("two");
  expect(JSON.stringify(b.model.requests.at(-1)?.messages)).toContain("a: one");
  expect(b.agent.status().tookOverFrom).toBe("a");

  await w.settle(b.agent.handBack());
  await w.clock.advance(3000);
  await w.say("three");
  expect(JSON.stringify(a.model.requests.at(-1)?.messages)).toContain("b: two");
  expect(b.agent.status()).toMatchObject({ role: "standby", activeElsewhere: "a", tookOverFrom: undefined });

  await b.stop();
  await expect(w.settle(a.agent.handBack())).rejects.toThrow("No other runtime took over");
  await w.say("four");
  expect(heard(w)).toEqual(["a: one", "b: two", "a: three", "a: four"]);
});

test("of two standbys only one takes over", async () => {
  const w = world();
  const a = await runtime(w, "a");
  const others = [await runtime(w, "b"), await runtime(w, "c")];
  w.relay.faults.delayMs = 200;
  await a.stop();
  await w.say("one");
  await w.clock.advance(10_000);
  expect(others.map(({ role }) => role()).sort()).toEqual(["active", "standby"]);
  expect(heard(w)).toHaveLength(1);
});

test("a schedule fires once across a take-over", async () => {
  const w = world();
  const a = await runtime(w, "a");
  await runtime(w, "b");
  await w.settle(a.agent.call("skill_create", { d: "tick", content: "Tick.", trigger: "cron", filter: "*/2 * * * *" }));
  await w.clock.advance(245_000);
  a.setOnline(false);
  await w.clock.advance(240_000);
  expect(heard(w).map((text) => /^(\w):.* (\d\d:\d\d)/.exec(text)?.slice(1).join())).toEqual([
    "a,12:02",
    "a,12:04",
    "b,12:06",
    "b,12:08",
  ]);
});

test("a relay that serves DMs and never answers for the agent's own events does not leave it deaf", async () => {
  const w = world();
  class WithholdingSocket extends w.network.WebSocket {
    send(frame: string) {
      if (!(frame.startsWith('["REQ"') && frame.includes(`"authors":["${w.pubkey}"]`))) super.send(frame);
    }
  }
  const options = () => ({
    storage: w.storage,
    transport: relayPool([w.relay.url], { WebSocket: WithholdingSocket, clock: w.clock }),
  });
  const first = await runtime(w, "a", options());
  await w.say("one");
  await first.stop();
  await w.say("two");
  await runtime(w, "a", options());
  await w.clock.advance(10_000);
  expect(heard(w)).toEqual(["a: one", "a: two"]);
});

test("runtimes that are idle write nothing, and ask their signer nothing", async () => {
  const w = world();
  let requests = 0;
  const counted =
    (method) =>
    (...given) =>
      ++requests && method(...given);
  const { nip44 } = w.signer;
  const signer = {
    ...w.signer,
    signEvent: counted(w.signer.signEvent),
    nip44: { encrypt: counted(nip44.encrypt), decrypt: counted(nip44.decrypt) },
  };
  await runtime(w, "a", { signer });
  await runtime(w, "b", { signer });
  await w.say("one");
  await w.say("two", w.admin, "nip17");
  await w.clock.advance(600_000);
  const before = [w.relay.writes.sent, requests];
  await w.clock.advance(13 * HOUR_MS);
  expect([w.relay.writes.sent, requests]).toEqual(before);
});

test("a runtime that starts after a crash elsewhere takes over in ten seconds and a little", async () => {
  const w = world();
  (await runtime(w, "a")).setOnline(false);
  const b = await runtime(w, "b");
  await w.clock.advance(6000);
  expect(b.role()).toBe("standby");
  await w.clock.advance(6000);
  expect(b.role()).toBe("active");
});

test("a slow run is not taken over, and questions that relays refuse do not count", async () => {
  const w = world();
  const a = await runtime(w, "a", { model: scriptedModel(never) });
  const b = await runtime(w, "b");
  await w.say("Think");
  await w.clock.advance(100_000);
  w.relay.faults.refuse = "rate-limited: wait";
  await w.clock.advance(HOUR_MS);
  expect([a.role(), b.role()]).toEqual(["active", "standby"]);
});

test.each(["nip04", "nip17"] as const)(
  "an answer by %s that was left unsent is dropped after another's",
  async (protocol) => {
    const w = world();
    const storage = memoryStorage();
    const a = await runtime(w, "a", { storage });
    const b = await runtime(w, "b");
    w.relay.faults.refuse = "error: busy";
    await w.say("one", w.admin, protocol);
    a.setOnline(false);
    w.relay.faults.refuse = undefined;
    await w.clock.advance(60_000);
    await b.stop();
    const again = await runtime(w, "a", { storage: await copyOf(storage) });
    await w.clock.advance(60_000);
    expect([heard(w), again.agent.status().unsent]).toEqual([["b: one"], 0]);
  },
);

test("a run that wakes after a take-over neither acts nor answers", async () => {
  const w = world();
  const pay = spy("pay", { effect: "control" });
  let wake = () => {};
  const asleep = new Promise<void>((resolve) => {
    wake = resolve;
  });
  const a = await runtime(w, "a", { tools: [pay], model: scriptedModel(() => asleep.then(() => call("pay"))) });
  await runtime(w, "b");
  await w.say("Pay");
  a.setOnline(false);
  await w.clock.advance(45_000);
  wake();
  await w.clock.advance(1000);
  a.setOnline(true);
  await w.clock.advance(60_000);
  expect([heard(w), pay.calls]).toEqual([["b: Pay"], []]);
});

test("a clean handover passes on a scheduled run in hand, and the first runtime does not take it up again", async () => {
  const w = world();
  const storage = memoryStorage();
  const a = await runtime(w, "a", { storage, model: scriptedModel(never) });
  await w.settle(a.agent.call("skill_create", { d: "daily", content: "Go.", trigger: "cron", filter: "5 12 * * *" }));
  await w.clock.advance(600_000);
  await a.stop();
  const b = await runtime(w, "b");
  await w.clock.advance(10_000);
  await b.stop();
  await runtime(w, "a", { storage });
  await w.clock.advance(10_000);
  expect(heard(w)).toEqual([expect.stringMatching(/^b: .*12:05/)]);
});

test("it stands by while a runtime of the first release renews its claim", async () => {
  const w = world();
  const a = await runtime(w, "a");
  for (let renewals = 0; renewals < 8; renewals++) {
    await w.clock.advance(25_000);
    const claim = { version: 1, runtime: "r", instance: "i", name: "old", at: w.clock.now() };
    const content = await w.signer.nip44.encrypt(w.pubkey, JSON.stringify(claim));
    w.relay.put(
      await w.signer.signEvent({ kind: 30078, created_at: w.now(), tags: [["d", "didactyl/presence"]], content }),
    );
    await w.say("Hello");
    expect(a.agent.status()).toMatchObject({ role: "standby", activeElsewhere: "old" });
  }
  await w.clock.advance(80_000);
  expect(a.role()).toBe("active");
});

/** Runtime `a` has a request by NIP-04 that a correction by NIP-17 has steered. It is now at the model, before `moves`. */
async function steeredRuntime(w: World, ...moves: (() => unknown)[]) {
  const ring = spy("ring", { effect: "send" });
  const options = { tools: [ring], storage: memoryStorage(), overrides: { dm: { progress_seconds: 0 } } };
  const a = await runtime(w, "a", options);
  const b = await runtime(w, "b");
  a.model.script = async ({ user, results }) => {
    await new Promise<void>((resolve) => w.clock.after(2000, resolve));
    return user === "ring" ? call("ring") : ((await moves[results.length]?.()) as string);
  };
  const ids = [];
  for (const [text, protocol] of [
    ["ring", "nip04"],
    ["wait", "nip17"],
  ] as const) {
    ids.push((await w.admin.send(w.pubkey, text, protocol)).id);
    await w.clock.advance(1000);
  }
  await w.clock.advance(1000);
  return { a, b, ring, ids, options };
}

test("the one answer of a steered run settles both messages for the next runtime, in either protocol", async () => {
  const w = world();
  const { a, b } = await steeredRuntime(w, () => "both");
  await w.clock.advance(5000);
  await b.stop();
  await a.stop();
  await runtime(w, "c");
  await w.clock.advance(20_000);
  expect(heard(w)).toEqual(["both"]);
});

test.each([
  ["has acted", [() => call("ring"), never], 1],
  ["has only read the correction", [never], 0],
])("once a steered run %s, a take-over runs none of its messages again", async (_, moves, rings) => {
  const w = world();
  const { a, b, ring, ids } = await steeredRuntime(w, ...moves);
  await w.clock.advance(5000);
  a.setOnline(false);
  await w.clock.advance(90_000);
  expect(ring.calls).toHaveLength(rings);
  expect(b.model.requests).toEqual([]);
  expect(w.admin.inbox.map(({ replyTo }) => replyTo)).toEqual(ids);
});

test("a steered run does not go on after another runtime has answered one of its messages", async () => {
  const w = world();
  const { a, b, ring, ids, options } = await steeredRuntime(w, never);
  await b.stop();
  await a.stop();
  const content = await w.signer.nip04.encrypt(w.admin.pubkey, "b rang");
  const tags = [
    ["p", w.admin.pubkey],
    ["e", ids[0] ?? ""],
  ];
  w.relay.put(await w.signer.signEvent({ kind: 4, created_at: w.now(), tags, content }));
  await w.clock.advance(5000);
  await runtime(w, "a", { ...options, model: scriptedModel([call("ring")]) });
  await w.clock.advance(10_000);
  expect(ring.calls).toEqual([]);
  expect(heard(w)).toEqual(["b rang", expect.stringContaining("I had begun to act")]);
  expect(w.admin.inbox.map(({ tags }) => tags.filter(([name]) => name === "e"))).toEqual(ids.map((id) => [["e", id]]));
});
