// How a run's questions ended. This is kept for apps to show: no model reads it, and nothing is decided by it.
import { startOf } from "@didactyl/util";
import * as z from "zod";
import type { Run } from "./schema.ts";

const MAX_TITLE = 400;

export const rulingSchema = z.object({
  code: z.string(),
  /** The question's first line. The rest may quote text that the run's labels do not cover. */
  title: z.string(),
  ending: z.enum(["approved", "allowed", "denied", "expired", "withdrawn"]),
  /** The calls that it was about, each by the index that its result has in `steps`. */
  results: z.array(z.number()),
});

export type Ruling = z.output<typeof rulingSchema>;

/** The run's rulings, once its question has ended in this way. Unchanged if it has no question. */
export function rulingsAfter(run: Run, ending: Ruling["ending"]): Ruling[] | undefined {
  const { question, rulings = [], laterCalls = {}, steps } = run;
  if (!question) return run.rulings;
  const [line = ""] = question.question.split("\n", 1);
  const title = line.length > MAX_TITLE ? `${startOf(line, MAX_TITLE)}…` : line;
  const later = Object.entries(laterCalls).flatMap(([at, { verdict }]) => (verdict ? [] : Number(at)));
  return [...rulings, { code: question.code, title, ending, results: [steps.length, ...later] }];
}
