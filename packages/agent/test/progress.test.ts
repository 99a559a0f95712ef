import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { after, never, spy, type World, world } from "./world.ts";

const texts = (w: World) => w.admin.inbox.map(({ text }) => text);
const WAITING = "Still working on it: I am waiting for the model.";

test("a slow run says what it is doing once, then seldom, and a restart does not repeat it", async () => {
  const w = world([call("read"), call("dig", { where: "a secret place" })]);
  const tools = [spy("read", { reads: ["foreign"] }), spy("dig", { timeoutMs: 3_600_000, run: never })];
  await w.start({ tools });
  await w.say("dig", w.admin, "nip17");
  await w.clock.advance(18_000);
  expect(texts(w)).toEqual([]);
  await w.clock.advance(2000);
  expect(texts(w)).toEqual(["Still working on it: I am using the tool dig, after 1 step."]);
  expect(w.admin.inbox).toMatchObject([{ protocol: "nip17", replyTo: undefined }]);

  await w.stop();
  await w.start({ tools });
  const counts = [];
  for (const minutes of [4, 2, 8, 2]) {
    await w.clock.advance(minutes * 60_000);
    counts.push(texts(w).length);
  }
  expect(counts).toEqual([1, 2, 2, 3]);
});

test("quick runs, other people's runs, `ask` and a setting of 0 get none", async () => {
  const w = world();
  const peer = w.person();
  w.model.script = ({ user }) => after(w, user === "quick" ? 500 : 5000, `re: ${user}`);
  await w.start({ overrides: { dm: { progress_seconds: 2 }, security: { peers: [peer.pubkey] } } });
  await w.say("quick");
  await w.say("slow", peer);
  await w.ask("slow");
  await w.stop();
  await w.start({ overrides: { dm: { progress_seconds: 0 } } });
  await w.say("slow");
  await w.clock.advance(6000);
  expect(texts(w)).toEqual(["re: quick", "re: slow"]);
  expect(peer.inbox.map(({ text }) => text)).toEqual(["re: slow"]);
});

test("a runtime that takes over does not take it for the answer", async () => {
  const w = world(never);
  const first = await w.start({ role: "shared" });
  await w.start({ role: "shared", storage: memoryStorage() });
  await w.say("slow");
  await w.clock.advance(21_000);
  w.model.script = ["Here it is."];
  await w.settle(first.stop());
  await w.clock.advance(10_000);
  expect(texts(w)).toEqual([WAITING, "Here it is."]);
});

test("one that is still unsent when the answer is ready is dropped", async () => {
  const w = world();
  w.model.script = () => after(w, 25_000, "Here it is.");
  await w.start();
  await w.say("slow");
  w.relay.faults.refuse = "rate-limited: slow down";
  await w.clock.advance(25_000);
  w.relay.faults.refuse = undefined;
  await w.clock.advance(90_000);
  expect(texts(w)).toEqual(["Here it is."]);
  expect(w.agent.status().unsent).toBe(0);
});

test("an ok that was written to it approves nothing, even a second before the question", async () => {
  const w = world();
  const post = spy("post", { effect: "send" });
  w.model.script = ({ results }) => [call("read"), after(w, 21_500, call("post"))][results.length] ?? "Posted.";
  await w.start({ tools: [post, spy("read", { reads: ["foreign"] })] });
  await w.say("read and post");
  await w.clock.advance(21_000);
  expect(texts(w)).toEqual([expect.stringContaining("Still working"), expect.stringContaining("/approve")]);
  await w.admin.send(w.pubkey, "ok", "nip04", { sentAt: w.now() - 1 });
  await w.clock.advance(1000);
  expect(texts(w)[2]).toContain("written before my question");
  expect(post.calls).toEqual([]);
});

test("a yes that was written after the question approves", async () => {
  const w = world();
  w.model.script = ({ results }) => [call("read"), after(w, 21_500, call("post"))][results.length] ?? "Posted.";
  await w.start({ tools: [spy("post", { effect: "send" }), spy("read", { reads: ["foreign"] })] });
  await w.say("read and post");
  await w.clock.advance(22_000);
  expect(await w.say("yes")).toEqual(["Posted."]);
});
