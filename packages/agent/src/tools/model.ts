import { defineTool, type Tool } from "@didactyl/core";
import * as z from "zod";
import type { Models } from "../models/models.ts";
import type { Settings } from "../settings/schema.ts";

/** Neither shows a key or an address, and neither can change one. */
export function modelTools(settings: () => Settings, models: Models): Tool[] {
  function describe(): object {
    const { provider, max_tokens, temperature, aliases, fallback, providers = {} } = settings().llm ?? {};
    const model = models.defaultName() ?? null;
    return { model, provider, max_tokens, temperature, aliases, fallback, providers: Object.keys(providers) };
  }
  return [
    defineTool({
      name: "model_get",
      description: "Your model, its parameters, and the aliases and providers that you can switch to.",
      group: "settings",
      effect: "none",
      reads: ["private"],
      input: z.object({}),
      run: describe,
    }),
    defineTool({
      name: "model_set",
      description: "Change your model, from the next message on.",
      group: "settings",
      effect: "control",
      reads: [],
      resumable: true,
      input: z.object({ model: z.string().describe("A model, an alias, or provider/model") }),
      describe: () => ({ summary: "change my model", arguments: { model: "Model" } }),
      async run({ model }) {
        await models.choose(model);
        return { model: models.defaultName() };
      },
    }),
  ];
}
