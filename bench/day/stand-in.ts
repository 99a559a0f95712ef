// The stand-in for a model. Its move depends on the request alone: it keeps no state, and is told neither which build
// asks nor what class the message has. It finds the message's play, and replays it against the results so far.
import type { Message } from "@didactyl/core";
import { call, type Script } from "@didactyl/core/testing";

export type Call = ReturnType<typeof call>;
export type Seen = Parameters<Extract<Script, (seen: never) => unknown>>[0];

/** What the request shows from before this run. */
export interface Sight {
  /** The system text, the earlier messages, and this message's context. */
  text: string;
  /** The answers and the tool results, newest first. */
  answers: string[];
  results: string[];
}

/** Yields the calls of each completion, is given their results, and returns the answer. */
export type Play = (sight: Sight) => Generator<Call[], string, string[]>;

class NotInSight extends Error {}

const isPlaceholder = (text: string): boolean => text.startsWith("[Hidden");

/** For what a play cannot go on without. */
export function need<Value>(value: Value | undefined): Value {
  if (value === undefined || (typeof value === "string" && isPlaceholder(value))) throw new NotInSight();
  return value;
}

/** These only change what the model is shown, so plays know nothing of them. */
export const isAside = ({ name }: Call): boolean => name === "tool_list" || name === "show_hidden";

const GROUPS: [RegExp, string][] = [
  [/^(memory|task|nostr_note)_/, "memory"],
  [/^(skill|reminder)_/, "skills"],
  [/^local_/, "local"],
  [/^nostr_/, "nostr"],
];

function sightOf(system: string, earlier: Message[]): Sight {
  const contents = (keep: (message: Message) => boolean): string[] =>
    earlier.filter(keep).map(({ content }) => content);
  return {
    text: [system, ...contents(() => true)].join("\n"),
    answers: contents((each) => each.role === "assistant" && !each.calls?.length).reverse(),
    results: contents(({ role }) => role === "tool").reverse(),
  };
}

export function moveFor({ request: { messages }, system, toolNames }: Seen, play: Play): string | Call[] {
  const start = messages.findLastIndex(({ role }) => role === "user");
  const sight = sightOf(system, messages.slice(0, start));
  const run = messages.slice(start + 1);
  const completions = run.flatMap((each) => (each.role === "assistant" && each.calls ? [each.calls] : []));
  const resultOf = ({ id }: { id: string }): string =>
    run.find((each) => each.role === "tool" && each.callId === id)?.content ?? "";
  try {
    const steps = play(sight);
    let step = steps.next();
    for (const calls of completions) {
      const results = calls.map(resultOf);
      const failed = results.find((result) => result.startsWith('{"success":false'));
      if (failed) return `That failed: ${failed}`;
      if (!calls.some(isAside)) step = steps.next(results);
    }
    if (step.done) return step.value;
    const missing = step.value.find(({ name }) => !toolNames.includes(name));
    if (!missing) return step.value;
    return [call("tool_list", { group: GROUPS.find(([names]) => names.test(missing.name))?.[1] })];
  } catch (error) {
    if (!(error instanceof NotInSight)) throw error;
    const canShow = toolNames.includes("show_hidden") && sight.answers.some(isPlaceholder);
    return canShow ? [call("show_hidden")] : "I cannot see what you mean.";
  }
}
