import { relayPool } from "@didactyl/agent";
import { call, type Script } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { learn, MINUTE_MS, restart, told } from "./skilled.ts";
import { spy, type World, world } from "./world.ts";

const asking =
  (agent: string, more = {}): Script =>
  ({ results }) =>
    results[0] ?? call("agent_ask", { agent, message: "Well?", ...more });

/** Starts agents that share the first one's clock and relay, each a peer of the others. */
async function together(all: [World, ...World[]], options: Parameters<World["start"]>[0] = {}) {
  const [{ clock, relay, network, settle }] = all;
  const overrides = { security: { peers: all.map(({ pubkey }) => pubkey) } };
  for (const w of all) {
    const transport = relayPool([relay.url], { WebSocket: network.WebSocket, clock });
    await settle(w.start({ ...options, clock, transport, overrides }));
  }
}

test("a peer serves a question under its skill's grant, and a long answer arrives whole", async () => {
  const answer = `${"word ".repeat(10_000)}END`;
  const [look, other] = [spy("look"), spy("other")];
  const b = world([[call("look"), call("other")], answer]);
  const a = world([call("agent_ask", { agent: b.pubkey, message: "Well?" })]);
  await together([a, b], { tools: [look, other] });
  await learn(b, "serve", { trigger: "dm", filter: "peer", tools: "look" });
  expect(await a.ask("Ask")).toMatchObject({ text: "done", labels: ["foreign"] });
  expect(a.results()[0].answer).toBe(answer);
  expect([look.calls.length, other.calls.length]).toEqual([1, 0]);
  await a.clock.advance(MINUTE_MS);
  expect([a.model.requests.length, b.model.requests.length]).toEqual([2, 2]);
});

test("agents that each pass the question on come to an end", async () => {
  const all: [World, World, World] = [world(), world(), world()];
  await together(all);
  for (const [index, w] of all.entries()) {
    w.model.script = asking(all[(index + 1) % 3]?.pubkey ?? "");
    await learn(w, "serve", { trigger: "dm", filter: "peer", tools: "agent_ask" });
  }
  expect((await all[0].ask("Ask")).text).toContain("passed through 3 agents");
  expect(all.map(({ model }) => model.requests.length)).toEqual([4, 2, 2]);
});

test("the deadline ends the wait, and a late answer starts nothing", async () => {
  const w = world();
  const other = w.person();
  w.model.script = asking(other.pubkey, { timeout_seconds: 5 });
  await w.start();
  expect((await w.ask("Ask")).text).toContain("No answer came in 5 s");
  expect(await w.say("Here it is", other)).toEqual([]);
  expect(w.model.requests).toHaveLength(2);
});

test("a restart while waiting sends no second question and takes the answer that came meanwhile", async () => {
  const w = world();
  const other = w.person();
  w.model.script = asking(other.pubkey);
  await w.start();
  await w.say("Ask");
  await w.stop();
  await other.send(w.pubkey, "Forty-two");
  await restart(w, {}, 10 * MINUTE_MS);
  await w.clock.advance(5000);
  expect(other.inbox).toHaveLength(1);
  expect(told(w)).toEqual([expect.stringContaining("Forty-two")]);
});

test("a question whose run was stopped does not swallow that peer's later message", async () => {
  const w = world();
  const other = w.person();
  w.model.script = asking(other.pubkey);
  await w.start({ overrides: { security: { peers: [other.pubkey] } } });
  await w.say("Ask");
  await w.say("/stop");
  await w.clock.advance(10 * MINUTE_MS);
  w.model.script = ["Hello."];
  expect(await w.say("Something else", other)).toEqual(["Hello."]);
});
