import { codeOf, DidactylError, messageOf } from "@didactyl/util";
import type { Model } from "../model.ts";
import type { Client, Patience } from "./options.ts";

/** While another model is waiting its turn. */
const HURRIED: Patience = { retries: 1, longestWaitMs: 5000 };

/** Tries the models in order, and stays with the first that works. The name and the window are that one's. */
export function firstThatWorks(candidates: Client[], onFallback?: (failed: string, reason: string) => void): Model {
  let order = candidates;
  return {
    get name() {
      return order[0]?.name ?? "";
    },
    window: async () => order[0]?.window?.(),
    async complete(request) {
      const errors: unknown[] = [];
      const queue = order;
      for (const [index, candidate] of queue.entries()) {
        const isLast = index === queue.length - 1;
        // Those that failed go to the back: they may have recovered by the time the rest fail.
        order = [...queue.slice(index), ...queue.slice(0, index)];
        try {
          return await candidate.complete(request, isLast ? undefined : HURRIED);
        } catch (error) {
          if (request.signal.aborted || codeOf(error) === "context_overflow" || queue.length === 1) throw error;
          errors.push(error);
          if (!isLast) onFallback?.(candidate.name, messageOf(error));
        }
      }
      order = queue;
      const reasons = [...new Set(errors.map(messageOf))].join("\n");
      throw new DidactylError(codeOf(errors[0]) ?? "model_unavailable", `Every model failed.\n${reasons}`);
    },
  };
}
