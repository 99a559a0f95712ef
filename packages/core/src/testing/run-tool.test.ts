import { expect, test } from "vitest";
import * as z from "zod";
import { defineTool } from "../index.ts";
import { runTool } from "../testing.ts";

const pay = (run) =>
  defineTool({
    name: "pay",
    description: "Pay.",
    input: z.object({ sats: z.int().min(1) }),
    effect: ({ sats }) => ({ effect: "spend", sats }),
    reads: ["private"],
    run,
  });

test("runs a tool with checked arguments, and tells what it would do and what it read", async () => {
  expect(
    await runTool(
      pay(({ sats }, { labels }) => ({ sats, labels })),
      { sats: "5" },
      { labels: ["foreign"] },
    ),
  ).toEqual({
    success: true,
    output: { success: true, sats: 5, labels: ["foreign"] },
    labels: ["private"],
    action: { effect: "spend", sats: 5 },
  });
  await expect(
    runTool(
      pay(() => {}),
      { sats: 0 },
    ),
  ).rejects.toMatchObject({ code: "bad_arguments" });
});

test.each([() => ({ success: false, error: "Too poor" }), () => Promise.reject(new Error("Too poor"))])(
  "a returned or thrown failure fails the call (%#)",
  async (run) => {
    expect(await runTool(pay(run), { sats: 1 })).toMatchObject({ success: false, output: { error: "Too poor" } });
  },
);

test("the same journal resumes a call", async () => {
  let paid = 0;
  const tool = pay((_, call) => call.once("paid", () => ++paid));
  const journal = new Map();
  for (const context of [{ journal }, { journal }, {}]) await runTool(tool, { sats: 1 }, context);
  expect(paid).toBe(2);
});
