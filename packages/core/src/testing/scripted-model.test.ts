import { expect, test } from "vitest";
import type { Message } from "../model.ts";
import { call, scriptedModel } from "../testing.ts";

const user: Message = { role: "user", content: "hi" };
const calling: Message = { role: "assistant", content: "", calls: [{ id: "a", ...call("t") }] };
const result: Message = { role: "tool", callId: "a", content: "{}" };
const request = (messages: Message[], signal = new AbortController().signal) => ({ messages, tools: [], signal });

test("a list starts over at each user message and ends with done", async () => {
  const model = scriptedModel(["first"]);
  expect((await model.complete(request([user, calling, result]))).message.content).toBe("done");
  expect((await model.complete(request([user, calling, result, user]))).message.content).toBe("first");
});

test.each<[Message[]]>([
  [[user, calling]],
  [[user, calling, user, result]],
  [[user, result]],
  [[user, { role: "assistant", content: " " }]],
])("refuses invalid transcript %#", async (messages) => {
  await expect(scriptedModel().complete(request(messages))).rejects.toMatchObject({ code: "invalid_transcript" });
});

test("an abort ends the wait for a move", async () => {
  const controller = new AbortController();
  const pending = scriptedModel(() => new Promise(() => {})).complete(request([user], controller.signal));
  controller.abort(new Error("stopped"));
  await expect(pending).rejects.toThrow("stopped");
});
