// All that only a model's run needs. It is loaded at the first, so that a page opens sooner.
import { createPromptBuilder } from "../prompt/prompt.ts";
import { createPipeline, type Pipeline } from "../runs/pipeline.ts";
import { fixedPlanner } from "./planner.ts";
import { NO_ADDITIONS } from "./stand-ins.ts";

type Parts = Parameters<typeof fixedPlanner>[0] &
  Omit<Parameters<typeof createPromptBuilder>[0], keyof typeof NO_ADDITIONS> &
  Omit<Parameters<typeof createPipeline>[0], "planner" | "buildPrompt">;

export function assistantPipeline(parts: Parts, system: string | undefined): Pipeline {
  const buildPrompt = createPromptBuilder({ ...parts, ...NO_ADDITIONS });
  return createPipeline({ ...parts, buildPrompt, planner: fixedPlanner(parts, system) });
}
