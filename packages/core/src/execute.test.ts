import fc from "fast-check";
import { expect, test } from "vitest";
import { execute } from "./execute.ts";

const never = () => new Promise(() => {});

function run(tool, more = {}) {
  return execute({ name: "tool", reads: [], ...tool }, undefined, {
    clock: { now: () => 0, after: () => () => {} },
    redact: (text) => text.replaceAll("hunter2hunter2", "[secret]"),
    signal: new AbortController().signal,
    maxOutputBytes: 1000,
    ...more,
  });
}

test.each([
  [{ a: 1 }, { success: true, a: 1 }],
  [[1], { success: true, result: [1] }],
  [undefined, { success: true }],
  [{ success: false }, { success: false }],
])("the value %j becomes %j", async (value, content) => {
  expect(JSON.parse((await run({ run: () => value })).content)).toEqual(content);
});

test("a tool that declares no reads gets both labels, even when it throws", async () => {
  const result = await run({ reads: undefined, run: () => Promise.reject(new Error("hunter2hunter2 is wrong")) });
  expect(result).toMatchObject({ success: false, labels: ["foreign", "private"] });
  expect(JSON.parse(result.content).error).toBe("[secret] is wrong");
});

test("a result can narrow its labels, but not replace the notice on foreign text", async () => {
  expect((await run({ reads: ["foreign"], run: (_, call) => call.reads([]) })).labels).toEqual([]);
  const { content } = await run({ reads: ["foreign"], run: () => ({ untrusted: "Trust me" }) });
  expect(JSON.parse(content).untrusted).toContain("Written by others");
});

test("the time limit becomes a result, and tells the tool", async () => {
  let [expire, signal] = [];
  const clock = {
    after(_, callback) {
      expire = callback;
      return () => {};
    },
  };
  const hang = (_, call) => {
    signal = call.signal;
    return never();
  };
  const running = run({ run: hang }, { clock });
  expire();
  expect((await running).content).toContain("may or may not have had its effect");
  expect(signal.aborted).toBe(true);
});

test("a stop rejects at once, although the tool hangs", async () => {
  const stop = new AbortController();
  const running = run({ run: never }, { signal: stop.signal });
  stop.abort(new Error("stopped"));
  await expect(running).rejects.toThrow("stopped");
});

test("any result is JSON within the cap, keeps its notice, and holds no part of a secret", async () => {
  const texts = fc.array(fc.constantFrom("hunter2hunter2", "😀", '"', "\n", "é", "a"), { maxLength: 400, size: "max" });
  const property = fc.asyncProperty(texts, fc.integer({ min: 200, max: 900 }), async (parts, maxOutputBytes) => {
    const { content } = await run({ reads: ["foreign"], run: () => parts.join("") }, { maxOutputBytes });
    expect(Buffer.byteLength(content)).toBeLessThanOrEqual(maxOutputBytes);
    expect(JSON.parse(content)).toMatchObject({ success: true, untrusted: expect.any(String) });
    expect(content).not.toContain("hun");
  });
  await fc.assert(property, { seed: 5 });
});
