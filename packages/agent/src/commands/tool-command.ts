import type { Standing } from "@didactyl/core";
import { parseJson } from "@didactyl/util";
import type { End, Run } from "../journal/run.ts";
import type { Dispatch } from "../run/dispatch.ts";

const TYPED: Standing = {
  origin: "admin",
  typed: true,
  labels: [],
  satsLeft: 0,
  wasGiven: () => true,
  isExpected: () => true,
};

/** Phones curl the quotes as they are typed. They are straightened only if that is what makes it JSON. */
function asJson(typed: string): string {
  const straight = typed.replace(/[“”„]/g, '"').replaceAll("\u00a0", " ");
  return parseJson(typed) === undefined && parseJson(straight) !== undefined ? straight : typed;
}

/** `/TOOL {json}`. The answer is the tool's result. */
export async function runTyped(
  dispatch: Dispatch,
  run: Run,
  name: string,
  typed: string,
  signal: AbortSignal,
): Promise<End> {
  const result = await dispatch(run, { id: "typed", name, arguments: asJson(typed) }, TYPED, signal);
  if ("action" in result) throw new Error("A typed command is its own approval.");
  return { status: result.success ? "answered" : "failed", text: result.content };
}
