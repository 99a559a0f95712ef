import { type Clock, type Fields, systemClock } from "@didactyl/util";
import { checkArguments } from "../arguments.ts";
import { actionOf, type Execution, execute } from "../execute.ts";
import { type Action, defineTool, type Label, type Tool } from "../tool.ts";

export interface ToolRun {
  success: boolean;
  /** What the model would read, parsed. */
  output: Fields;
  /** What the result is taken to hold. */
  labels: Label[];
  /** What the gate would have been asked to judge. */
  action: Action;
}

/** Parts of the call's context, in place of the defaults. */
interface Context extends Partial<Omit<Execution, "once" | "redact" | "clock">> {
  clock?: Clock;
  /** Holds what `call.once` records. Pass the same map again to resume the call, as after a crash. */
  journal?: Map<string, string>;
}

/**
 * Runs one tool as an agent would, but with no model and no gate: the arguments are checked and repaired, the time limit
 * holds, and what `run` throws becomes a failed result. Rejects if the schema or the `effect` function refuses them.
 *
 * @example
 * const { success, output } = await runTool(add, { a: 1, b: 2 }); // output: { success: true, sum: 3 }
 */
export async function runTool(given: Tool, args: Fields | string = {}, context: Context = {}): Promise<ToolRun> {
  const { journal = new Map<string, string>(), ...overrides } = context;
  const tool = defineTool(given);
  const input = await checkArguments(tool, typeof args === "string" ? args : JSON.stringify(args));
  const action = await actionOf(tool, input);
  const { success, content, labels } = await execute(tool, input, {
    run: "test",
    signal: new AbortController().signal,
    labels: [],
    maxOutputBytes: 65_536,
    clock: systemClock,
    redact: (text) => text,
    async once(name, produce) {
      const json = journal.get(name) ?? JSON.stringify((await produce()) ?? null);
      journal.set(name, json);
      return JSON.parse(json);
    },
    ...overrides,
  });
  return { success, output: JSON.parse(content), labels, action };
}
