// Tells a model that goes round in circles from one that waits for something to change.
import type { Step, ToolCall } from "@didactyl/core";
import { isFields, parseJson, union } from "@didactyl/util";

/** In a row. With the call that they repeat, that is a warning at the third and an end at the fourth. */
const WARN_AT = 2;
const STOP_AT = 3;

export interface Repeat {
  /** The index of the turn's last result. */
  at: number;
  tools: string[];
  /** If not, the model is only warned. */
  isStuck: boolean;
}

const inOrder = (_: string, value: unknown): unknown =>
  isFields(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** The same whatever the spacing, or the order of the keys. */
function identityOf({ name, arguments: json }: ToolCall): string {
  try {
    return `${name} ${JSON.stringify(parseJson(json.trim() || "{}") ?? json, inOrder)}`;
  } catch {
    // Nested too deeply to walk.
    return `${name} ${json}`;
  }
}

/**
 * The turns that call for a warning or an end. A turn is stale if each of its calls got the same result as when it was
 * last made. A row of stale turns is a circle only once it comes back to a call, so reading some files again is none.
 */
export function repeatsIn(steps: readonly Step[]): Repeat[] {
  const lastResults = new Map<string, string | undefined>();
  const repeats: Repeat[] = [];
  let row: { name: string; identity: string }[][] = [];
  for (const [index, step] of steps.entries()) {
    if (step.role !== "assistant" || !step.calls?.length) continue;
    const calls = step.calls.map((call, offset) => ({
      name: call.name,
      identity: identityOf(call),
      result: steps[index + 1 + offset]?.content,
    }));
    const isStale = calls.every(({ identity, result }) => result !== undefined && lastResults.get(identity) === result);
    for (const { identity, result } of calls) lastResults.set(identity, result);
    const isCircle = row.flat().some((before) => calls.some(({ identity }) => identity === before.identity));
    row = isStale ? [...row, calls] : [];
    if (row.length < WARN_AT) continue;
    const tools = union(row.flat().map(({ name }) => name));
    repeats.push({ at: index + calls.length, tools, isStuck: isCircle && row.length >= STOP_AT });
  }
  return repeats;
}

/** Set if the run's last turn shows that it is stuck. */
export const stuckIn = (steps: readonly Step[]): Repeat | undefined =>
  repeatsIn(steps).find(({ at, isStuck }) => isStuck && at === steps.length - 1);
