import { defineTool, type Tool } from "@didactyl/core";
import { messageOf } from "@didactyl/util";
import { quotesOthers, saidIn } from "./messages.ts";

/** A tool of the wallet. A result that quotes a server counts as foreign text, and no other does. */
export function walletTool<Input extends object>({ effect, run, ...rest }: Tool<Input>): Tool<Input> {
  /** An error from `effect` cannot be labelled, so one that quotes a server is kept for `run` to give. */
  const refusals = new WeakMap<Input, unknown>();
  return defineTool({
    group: "wallet",
    reads: ["private"],
    // The wallet's state is encrypted, and only the running agent's journal of payments outlives the process.
    needs: ["nip44", "running"],
    resumable: true,
    timeoutMs: 180_000,
    ...rest,
    effect:
      typeof effect !== "function"
        ? effect
        : async (input, context) => {
            try {
              return await effect(input, context);
            } catch (error) {
              if (saidIn(error) === undefined) throw error;
              refusals.set(input, error);
              return { effect: "none" };
            }
          },
    async run(input, call) {
      let result: unknown;
      try {
        if (refusals.has(input)) throw refusals.get(input);
        result = await run(input, call);
      } catch (error) {
        if (saidIn(error) === undefined) throw error;
        result = { success: false, error: messageOf(error), said: saidIn(error) };
      }
      if (quotesOthers(result)) call.reads(["foreign", "private"]);
      return result;
    },
  });
}
