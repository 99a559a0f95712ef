import { DidactylError } from "@didactyl/util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runLoop } from "./loop.ts";
import { call, scriptedModel } from "./testing.ts";

function loop(script, more = {}) {
  const [ran, steps] = [[], []];
  const options = {
    model: scriptedModel(script),
    prompt: [{ role: "user", content: "Go" }],
    tools: () => [],
    dispatch: async ({ name }) => `result ${ran.push(name)}`,
    record: (step) => void steps.push(step),
    maxTurns: 10,
    signal: new AbortController().signal,
    ...more,
  };
  return { ran, steps, options };
}

test("wherever a run pauses, it resumes with each call made once and in order", async () => {
  const turns = fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 5 });
  const property = fc.asyncProperty(turns, fc.infiniteStream(fc.boolean()), async (sizes, pauses) => {
    const script = sizes.map((size, turn) => Array.from({ length: size }, (_, n) => call(`t${turn}_${n}`)));
    const { ran, steps, options } = loop(script);
    const dispatch = async (each) => (pauses.next().value ? undefined : options.dispatch(each));
    let end = { status: "paused" };
    while (end.status === "paused") end = await runLoop({ ...options, dispatch, steps });
    expect(end).toEqual({ status: "answered", text: "done" });
    expect(ran).toEqual(script.flat().map(({ name }) => name));
    expect(options.model.requests).toHaveLength(sizes.length + 1);
  });
  await fc.assert(property, { seed: 5 });
});

test("the last turn's calls still run", async () => {
  const { ran, options } = loop([call("a"), call("b"), call("c")], { maxTurns: 2 });
  expect(await runLoop(options)).toEqual({ status: "limit" });
  expect(ran).toEqual(["a", "b"]);
});

test("calls in a cut-off completion do not run", async () => {
  const cut = { role: "assistant", content: "", cutOff: true, calls: [{ id: "1", ...call("a") }] };
  const { ran, steps, options } = loop([], { steps: [cut] });
  await runLoop(options);
  expect(ran).toEqual([]);
  expect(steps[0].content).toContain("did not run");
});

test("a call that could not be recorded does not run", async () => {
  const { ran, options } = loop([call("a")], { record: () => Promise.reject(new Error("disk full")) });
  await expect(runLoop(options)).rejects.toThrow("disk full");
  expect(ran).toEqual([]);
});

test("an overflow shrinks the request and repeats no call", async () => {
  let calls = 0;
  const script = ({ results: [result] }) =>
    !result ? call("a") : result.length > 3000 ? new DidactylError("context_overflow", "Too long") : "fits";
  const { options } = loop(script, { dispatch: async () => `${++calls}`.repeat(10_000) });
  expect(await runLoop(options)).toEqual({ status: "answered", text: "fits" });
  expect(calls).toBe(1);
});

test("the signal ends a model that ignores it", async () => {
  const stop = new AbortController();
  const { options } = loop([], { model: { complete: () => new Promise(() => {}) }, signal: stop.signal });
  const running = runLoop(options);
  stop.abort(new Error("stopped"));
  await expect(running).rejects.toThrow("stopped");
});
