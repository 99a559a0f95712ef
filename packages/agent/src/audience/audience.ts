// A public audience. An agent without one loads none of this.
import type { Run } from "../runs/schema.ts";
import type { Threads } from "../threads/threads.ts";
import { type AdmitStranger, createAudienceAdmission } from "./admission.ts";
import type { Audience } from "./options.ts";
import { createAudiencePlanner } from "./plan.ts";
import { createQuestionLimit } from "./questions.ts";
import { withAudienceThreads } from "./threads.ts";

export interface OpenAudience {
  admit: AdmitStranger;
  /** All threads, with the audience's held to their bounds. */
  threads: Threads;
  /** Gives a run of the audience's its system text and its grant. Call it each time before the pipeline. */
  plan(run: Run): Promise<void>;
  /** Counts a question that this run is about to put to the admin. False if it may not. */
  mayAsk(run: Run): boolean;
}

type Parts = Parameters<typeof createAudienceAdmission>[0] &
  Parameters<typeof createAudiencePlanner>[0] &
  Parameters<typeof createQuestionLimit>[0] &
  Parameters<typeof withAudienceThreads>[0];

export async function openAudience(parts: Parts, audience: Audience, soul?: string): Promise<OpenAudience> {
  return {
    admit: createAudienceAdmission(parts, audience),
    threads: await withAudienceThreads(parts, audience),
    plan: createAudiencePlanner(parts, { tools: audience.tools, system: audience.system ?? soul }),
    mayAsk: createQuestionLimit(parts, audience),
  };
}
