import "../../tools-local/src/page-text.ts";
import { call } from "@didactyl/core/testing";
import { expect, test, vi } from "vitest";
import { httpFetchTool } from "../../tools-local/src/http-fetch.ts";
import { learn, MINUTE_MS, move, payloads, restart, told, use } from "./skilled.ts";
import { spy, type World, world } from "./world.ts";

const URL = "https://shop.example/kettle";
const EACH_MINUTE = { trigger: "cron", filter: "* * * * *" };
const keptOnRelay = (w: World) =>
  w.relay
    .find({ kinds: [30078] })
    .filter(({ tags, content }) => content && tags[0]?.[1]?.startsWith("didactyl/skill/"));

async function watching() {
  const w = world(() => "It changed.");
  const site = { body: "Kettle\nPrice: 30\nIn stock", status: 200, type: "text/plain" };
  const fetcher = async () => new Response(site.body, { status: site.status, headers: { "content-type": site.type } });
  const options = { tools: [httpFetchTool(fetcher)] };
  async function minutes(count: number) {
    for (let n = 0; n < count; n++) {
      await w.clock.advance(MINUTE_MS);
      await vi.dynamicImportSettled();
      await w.clock.advance(0);
    }
  }
  await w.start(options);
  await learn(w, "kettle", { ...EACH_MINUTE, watch: URL });
  await vi.dynamicImportSettled();
  await w.clock.advance(100);
  return { w, site, options, minutes };
}

test("an unchanged page costs no model call and no write, and a change is shown as foreign text", async () => {
  const { w, site, minutes } = await watching();
  const before = keptOnRelay(w);
  site.body = "Kettle \r\n\nPrice:   30\nIn stock\n";
  await minutes(3);
  expect([w.model.requests, told(w), keptOnRelay(w)]).toEqual([[], [], before]);
  expect((await w.ask("/skills log")).text).toMatch(/first time.*\n.*skipped 3 times \(the page is unchanged\)$/);
  site.body = "Kettle\nPrice: 25\nIn stock";
  await minutes(3);
  expect(payloads(w)).toEqual([expect.stringContaining("  Kettle\n- Price: 30\n+ Price: 25\n  In stock")]);
  expect(told(w)).toEqual(["It changed."]);
  expect(w.agent.history().at(-1)?.labels).toEqual(["foreign"]);
});

test("a change at the end of a long page, on one line, is found and shown", async () => {
  const { w, site, minutes } = await watching();
  const items = (last: string) => JSON.stringify([...Array.from({ length: 5000 }, (_, n) => `Item number ${n}`), last]);
  site.body = items("sold out");
  await minutes(1);
  site.body = items("back in stock");
  await minutes(1);
  expect(payloads(w)[1]).toContain('- "sold out"]\n+ "back in stock"]');
  expect(payloads(w)[1]?.length).toBeLessThan(400);
});

test("failures are no change, and are reported once", async () => {
  const { w, site, minutes, options } = await watching();
  const { body } = site;
  Object.assign(site, { status: 503, body: "Busy" });
  await minutes(4);
  await restart(w, options);
  Object.assign(site, { status: 200, body: " " });
  await minutes(3);
  site.body = body;
  await minutes(1);
  expect([w.model.requests, told(w)]).toEqual([[], [expect.stringMatching(/could not read .* 3 times.*503/s)]]);
});

test("a change that the model failed at is found again, and another runtime misses none", async () => {
  const { w, site, minutes, options } = await watching();
  w.model.script = () => Promise.reject(new Error("Down."));
  site.body = "Price: 25";
  await minutes(1);
  w.model.script = () => "It changed.";
  await minutes(2);
  expect(payloads(w)).toEqual(Array(2).fill(expect.stringContaining("+ Price: 25")));
  const first = w.storage;
  site.body = "Price: 20";
  await move(w, options);
  await minutes(1);
  expect(payloads(w).slice(2)).toEqual([expect.stringContaining("its text now:\n\nPrice: 20")]);
  w.storage = first;
  await restart(w, options);
  await minutes(1);
  expect(w.model.requests).toHaveLength(3);
  await use(w, "skill_remove", { d: "kettle" });
  await w.clock.advance(1000);
  expect([keptOnRelay(w), await w.storage.list("didactyl/skill/")]).toEqual([[], []]);
});

test("a watch needs an address and a schedule, and is gated like a fetch", async () => {
  const w = world([call("skill_create", { d: "spy", content: "Look.", ...EACH_MINUTE, watch: URL }), "Done."]);
  await w.start();
  expect(await use(w, "skill_create", { d: "a", content: "A", ...EACH_MINUTE, watch: "file:///a" })).toContain(
    "web address",
  );
  expect(await use(w, "skill_create", { d: "a", content: "A", trigger: "dm", watch: URL })).toContain("needs a cron");
  await learn(w, "maker", { ...EACH_MINUTE, tools: "skill_create" });
  await w.clock.advance(MINUTE_MS);
  expect(told(w)[0]).toMatch(/address was not in what it was given.*Page to watch: “https:\/\/shop/s);
});

test("a skill's state reaches its later runs alone, with its labels, and goes with the skill", async () => {
  const w = world(({ user, results }) => {
    const moves = { keep: [call("skill_state_save", { state: { seen: 7 } })], get: [call("get")] };
    return moves[user]?.[results.length] ?? "ok";
  });
  const get = spy("get", { effect: () => ({ effect: "fetch", reaches: ["seen"] }) });
  const tools = "skill_state_save,get";
  const fire = async (d: string, body: string) => {
    await w.settle(w.agent.fire(d, body));
    await w.clock.advance(1000);
  };
  await w.start({ tools: [get] });
  const triggers = [{ trigger: "webhook" }, { trigger: "dm", filter: { prefix: "tally" } }];
  await learn(w, "tally", { triggers, tools });
  await learn(w, "other", { trigger: "webhook", tools });
  await fire("tally", "keep");
  const saved = keptOnRelay(w);
  await fire("tally", "keep");
  expect([saved.length, keptOnRelay(w)]).toEqual([1, saved]);

  await move(w, { tools: [get] });
  await fire("other", "look");
  await w.ask("hello");
  expect(JSON.stringify(w.model.requests.slice(-2))).not.toContain("seen");
  expect((await w.ask("tally")).labels).toEqual(["foreign"]);
  expect(w.shown()).toMatch(/saved this state.*seen/);
  await fire("tally", "get");
  expect([get.calls, w.agent.status().approvals.length]).toEqual([[], 1]);
  expect(await w.ask("/skills state tally")).toMatchObject({
    text: expect.stringContaining('{"seen":7}'),
    labels: ["foreign"],
  });
  expect(await use(w, "skill_state_save", { state: "x".repeat(4001) })).toContain("4000");

  await use(w, "skill_edit", { d: "tally", private: false });
  expect((await w.ask("/skills state tally")).text).toContain("seen");
  await use(w, "skill_remove", { d: "tally", delete: true });
  await learn(w, "tally", { triggers, tools });
  expect([(await w.ask("/skills state tally")).text, keptOnRelay(w)]).toEqual(["tally has saved no state.", []]);
});
