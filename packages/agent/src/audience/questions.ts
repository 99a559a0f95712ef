// How often strangers can make the agent ask its admin.
import type { Drops } from "../intake/drops.ts";
import { createRateLimit } from "../intake/rate-limit.ts";
import type { Journal } from "../runs/journal.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Audience } from "./options.ts";

const QUESTION_RATE = { perHour: 3, perDay: 10 };

interface Parts extends Uses<"clock" | "people"> {
  journal: Journal;
  drops: Drops;
}

export function createQuestionLimit(
  { clock, people, journal, drops }: Parts,
  { rates }: Audience,
): (run: Run) => boolean {
  const limit = createRateLimit(clock, QUESTION_RATE, rates?.questions);

  function whyNot({ asker }: Run): string | undefined {
    // A program that sets the rate is taken to answer the questions itself.
    if (people.admins().length === 0 && !rates?.questions) return "there is no admin to ask";
    if (journal.runs().some((other) => other.question && other.asker?.from === asker?.from))
      return "their sender has a question open";
    const met = limit();
    return met && `you are asked ${met.most} times ${met.span} at most`;
  }

  return (run) => {
    const reason = run.origin === "audience" ? whyNot(run) : undefined;
    if (reason) drops.add({ code: "audience", what: "The audience's calls that need approval", reason });
    return !reason;
  };
}
