import {
  type Action,
  actionOf,
  type Decision,
  decide,
  type Label,
  type Tool,
  type ToolCall,
  whyClosed,
} from "@didactyl/core";
import { union } from "@didactyl/util";
import type { RunContext } from "./gate-context.ts";
import type { Toolbox } from "./toolbox.ts";

export interface Judgement {
  tool: Tool;
  input: unknown;
  action: Action;
  decision: Decision;
  /** It would run or ask, and does more than read. */
  hasEffect: boolean;
}

/**
 * What the gate would say to these calls if they were made in turn, after `first`, with none of them run. A call that
 * would be refused for its name or arguments gives undefined.
 */
export type Judge = (calls: ToolCall[], context: RunContext, first?: Judgement) => Promise<(Judgement | undefined)[]>;

export const changesSomething = ({ effect }: Action): boolean => effect !== "none" && effect !== "fetch";

export function createJudge({ registry, argumentsOf }: Toolbox, satsLeft: () => number): Judge {
  return async (calls, context, first) => {
    const judged = [first];
    for (const call of calls) {
      const tool = registry.find(call.name);
      // The calls before this one are taken to read and spend all that they may.
      const before = judged.flatMap((each) => each ?? []);
      const read: Label[] = union(...before.map((each) => each.tool.reads ?? (["foreign", "private"] as const)));
      const labels = union(context.labels, read);
      const isExpected = (read.includes("private") && context.isExpectedAfterPrivate) || context.isExpected;
      const sawPrivate = read.includes("private") || context.sawPrivate;
      const left = before.reduce((sats, { action }) => sats - (action.sats ?? 0), satsLeft());
      try {
        if (!tool || whyClosed(tool, context)) throw new Error("The call will be refused.");
        const input = await argumentsOf(tool, call.arguments);
        const then = { ...context, labels, sawPrivate, isExpected, satsLeft: left };
        const action = await actionOf(tool, input, then);
        const decision = decide(tool, action, then);
        judged.push({
          tool,
          input,
          action,
          decision,
          hasEffect: decision.verdict !== "refuse" && changesSomething(action),
        });
      } catch {
        judged.push(undefined);
      }
    }
    return judged.slice(1);
  };
}
