import { createDispatch, type Dispatch } from "./dispatch.ts";
import { createJudge, type Judge } from "./judge.ts";

export type CallingParts = Omit<Parameters<typeof createDispatch>[0], "judge">;

/** What judges and runs calls. It holds no state, so each part that is loaded on demand makes its own. */
export function createCalling(parts: CallingParts): { judge: Judge; dispatch: Dispatch } {
  const judge = createJudge(parts.toolbox, parts.budget.satsLeft);
  return { judge, dispatch: createDispatch({ ...parts, judge }) };
}
