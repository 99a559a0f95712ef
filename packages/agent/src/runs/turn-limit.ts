// What the model is told as a run nears its end, and what its reader is told there.
import type { Message, Step } from "@didactyl/core";
import { startOf } from "@didactyl/util";
import { policyOf } from "./policy.ts";
import { repeatsIn, stuckIn } from "./repeats.ts";
import type { Run } from "./schema.ts";

const WARNED_TURNS = 3;
const SHOWN_CHARACTERS = 200;
const REPEATING =
  "You made this call before and got the same result. Do something else, or answer. If you go on, you will be stopped.";

const nearLimit = (left: number): string =>
  `Only ${left} more ${left === 1 ? "turn" : "turns"} before the turn limit. Finish if you can. ` +
  "If not, keep working, and say beside your calls what is done and what is left.";

/**
 * Adds the warnings to `messages`, which end with the run's `steps`. Each goes into the result that called for it and
 * stays there, so that requests still only grow at the end, and no message comes between a call and the next turn.
 */
export function withWarnings(messages: Message[], steps: readonly Step[], maxTurns: number): Message[] {
  const notes = new Map(repeatsIn(steps).map(({ at }) => [at, REPEATING]));
  let left = maxTurns;
  for (const [index, step] of steps.entries()) {
    if (step.role !== "assistant") continue;
    const at = index + (step.calls?.length ?? 0);
    if (--left <= WARNED_TURNS) notes.set(at, `${notes.get(at) ?? ""} ${nearLimit(left)}`.trim());
  }
  if (notes.size === 0) return messages;
  return messages.map((message, index) => {
    const note = message.role === "tool" && notes.get(index - messages.length + steps.length);
    if (!note) return message;
    // Near the start, which is what stays of a result that is cut to fit.
    return { ...message, content: message.content.replace(/^\{"success":\w+/, `$&,"runtime_warning":"${note}"`) };
  });
}

const short = (text: string): string => {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > SHOWN_CHARACTERS ? `${startOf(line, SHOWN_CHARACTERS)}…` : line;
};

function progressIn(steps: readonly Step[]): string[] {
  const calls = steps.flatMap((step, index) =>
    (step.role === "assistant" ? (step.calls ?? []) : []).map((call, offset) => {
      const result = steps[index + 1 + offset];
      return { ...call, isDone: result?.role === "tool" && result.success === true };
    }),
  );
  const done = calls.filter(({ isDone }) => isDone);
  const counts = new Map<string, number>();
  for (const { name } of done) counts.set(name, (counts.get(name) ?? 0) + 1);
  const tally = [...counts].map(([name, count]) => (count > 1 ? `${name} (${count} times)` : name)).join(", ");
  const [last, failed] = [done.at(-1), calls.length - done.length];
  const said = steps.findLast((step) => step.role === "assistant" && step.content.trim());
  return [
    last ? `These calls did go through: ${tally}. The last was ${last.name} ${short(last.arguments)}` : "",
    failed > 0 ? `${failed} of ${calls.length} calls failed.` : "",
    said ? `My last note: ${short(said.content)}` : "",
  ];
}

/** The answer of a run that was stopped for its turns or its repeats. `before` are the steps of runs that it carries on. */
export function limitAnswer(run: Run, maxTurns: number, before: Step[] = []): string {
  const { isAttended, showsErrors } = policyOf(run);
  const stuck = stuckIn(run.steps);
  const reason = stuck
    ? `I reached my limit of repeats: I kept calling ${showsErrors ? short(stuck.tools.join(" and ")) : "a tool"} and getting the same result.`
    : `I reached my limit of ${maxTurns} turns before I was finished.`;
  const next = `Say "continue" and I will ${stuck ? "try again, or tell me what to do differently" : "go on from there"}.`;
  const progress = showsErrors ? progressIn([...before, ...run.steps]).filter(Boolean) : [];
  return [reason, progress.join("\n"), isAttended && next].filter(Boolean).join("\n\n");
}
