// All that only a model's run needs. It is loaded at the first, so that a page opens sooner.
import { createAttachments } from "../prompt/attachments.ts";
import { createPlanner, type Planner } from "../prompt/plan.ts";
import { createPromptBuilder } from "../prompt/prompt.ts";
import { createPipeline, type Pipeline } from "./pipeline.ts";

type Parts = Parameters<typeof createPlanner>[0] &
  Omit<Parameters<typeof createPromptBuilder>[0], "attachments"> &
  Omit<Parameters<typeof createPipeline>[0], "planner" | "buildPrompt">;

export function createAnswering(parts: Parts): { planner: Planner; pipeline: Pipeline } {
  const planner = createPlanner(parts);
  const attachments = createAttachments(parts.redact, parts.toolbox.packs);
  const buildPrompt = createPromptBuilder({ ...parts, attachments });
  return { planner, pipeline: createPipeline({ ...parts, planner, buildPrompt }) };
}
