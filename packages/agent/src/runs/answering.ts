// All that only a model's run needs. It is loaded at the first, so that a page opens sooner.
import { createTranscriber } from "../models/transcriber.ts";
import { createAttachments } from "../prompt/attachments.ts";
import { createPlanner, type Planner } from "../prompt/plan.ts";
import { createPromptBuilder } from "../prompt/prompt.ts";
import { type CallingParts, createCalling } from "../tools/calling.ts";
import { createPipeline, type Pipeline } from "./pipeline.ts";
import { type ProgressParts, withProgress } from "./progress.ts";

type Parts = CallingParts &
  ProgressParts &
  Parameters<typeof createTranscriber>[0] &
  Omit<Parameters<typeof createPlanner>[0], "dispatch"> &
  Omit<Parameters<typeof createPromptBuilder>[0], "attachments"> &
  Omit<Parameters<typeof createPipeline>[0], "planner" | "buildPrompt" | "dispatch" | "judge">;

export function createAnswering(given: Parts): { planner: Planner; pipeline: Pipeline } {
  const parts = { ...given, ...createCalling(given) };
  const planner = createPlanner(parts);
  const attachments = createAttachments(parts.redact, parts.toolbox.packs, createTranscriber(parts));
  const buildPrompt = createPromptBuilder({ ...parts, attachments });
  return { planner, pipeline: withProgress(createPipeline({ ...parts, planner, buildPrompt }), parts) };
}
