import { connectAgent, serveAgent } from "@didactyl/agent/remote";
import { call } from "@didactyl/core/testing";
import { createListeners } from "@didactyl/util";
import { expect, test } from "vitest";
import { told, use } from "./skilled.ts";
import { HOUR_MS, never, spy, world } from "./world.ts";

const tools = () => [spy("read", { reads: ["foreign"] }), spy("post", { effect: "send" })];

test("a run is in the history while it waits, also after a restart, and once when it has ended", async () => {
  const w = world([call("read"), call("post", { content: "Hi" })]);
  await w.start({ tools: tools() });
  const { approval } = await w.settle(w.agent.ask("Answer them", { id: "mine" }));
  expect(approval).toMatchObject({ allows: [{ tool: "post", until: "thread" }], text: expect.stringMatching(/“Hi”$/) });
  await w.stop();
  await w.start({ tools: tools() });
  const calls = [{ status: "done" }, { tool: "post", status: "waiting" }];
  expect(w.agent.history()).toMatchObject([{ text: "Answer them", status: "asking", askId: "mine", calls }]);
  await w.ask("yes");
  expect(w.agent.history()).toMatchObject([{ status: "answered", answer: "done" }]);
});

test.each([
  ["/approve CODE", "approved", "done"],
  ["/allow CODE", "allowed", "done"],
  ["/deny CODE", "denied", "denied"],
  ["Something else", "withdrawn", "stopped"],
  ["/stop", "withdrawn", "stopped"],
  ["", "expired", "expired"],
])("after %j a question is kept as %s, and its call as %s", async (reply, ending, status) => {
  const w = world([call("read"), call("post")]);
  await w.start({ tools: tools() });
  const { code = "" } = (await w.ask("Answer them")).approval ?? {};
  await (reply ? w.ask(reply.replace("CODE", code)) : w.clock.advance(HOUR_MS + 60_000));
  await w.stop();
  await w.start();
  expect(w.agent.history()[0]).toMatchObject({
    questions: [{ code, ending, title: expect.stringMatching(/^May I use the tool post[^\n]*$/) }],
    calls: [{ status: "done" }, { status }],
  });
});

test("what was streamed before a stop stays, as foreign text", async () => {
  const w = world();
  const complete = ({ onText }: { onText?(text: string): void }) => {
    onText?.("A web page says");
    return never();
  };
  await w.start({ model: { name: "searching", complete } });
  w.agent.on("text", () => {});
  const asked = w.agent.ask("Look it up");
  await w.clock.advance(1000);
  expect(w.agent.history()).toMatchObject([{ status: "working", answer: "", labels: [] }]);
  await w.ask("/stop");
  expect((await asked).text).toBe("Stopped before I had finished.");
  expect(w.agent.history()).toMatchObject([
    { status: "stopped", answer: "A web page says\n\nStopped before I had finished.", labels: ["foreign"] },
  ]);
});

test("a reminder reaches a remote view unasked, also when the admin has written by DM since", async () => {
  const w = world();
  await w.start();
  const ends = [createListeners<[string]>(), createListeners<[string]>()];
  const portAt = (at: number) => ({
    listen: ({ onMessage }) => ends[at].add(onMessage),
    send: (text: string) => queueMicrotask(() => ends[1 - at].emit(text)),
  });
  serveAgent(w.agent, portAt(0), { clock: w.clock });
  const remote = connectAgent(portAt(1), { clock: w.clock });
  await w.settle(remote.start());
  await use(w, "reminder_set", { when: "in 2 minutes", text: "Tea" });
  await w.say("Hello");
  const shown: unknown[] = [];
  remote.on("notice", () => shown.push(remote.history().at(-1)));
  await w.clock.advance(125_000);
  expect(shown).toMatchObject([{ kind: "notice", status: "answered", answer: "Reminder: Tea" }]);
  expect(told(w)).toContain("Reminder: Tea");
});
