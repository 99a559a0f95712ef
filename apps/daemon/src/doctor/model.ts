import type { Settings } from "@didactyl/agent";
import { codeOf } from "@didactyl/util";
import { tryWithTools } from "../setup/trial.ts";
import { commandLine } from "../terminal/text.ts";
import type { CheckContext } from "./checks.ts";
import { fail, ok, type Verdict, warn } from "./finding.ts";

const BUY_CREDIT = "Send the agent a message. It buys credit then, or answers with an invoice.";

/** Asks the model for a real tool call, with the tools that this home would offer it. */
export async function checkModel(
  context: CheckContext,
  settings: Settings,
  fetch: typeof globalThis.fetch,
): Promise<Verdict> {
  const { home, loaded, slowMs: ms } = context;
  const init = commandLine("init", home);
  if (settings.llm?.pay && !settings.llm.api_key)
    return warn("The model is paid for in sats, and no credit has been bought yet.", BUY_CREDIT);
  try {
    const trial = await tryWithTools(settings.llm, loaded.config, home, { fetch, timeoutMs: ms });
    const { call, report, remedy, isPriced } = trial;
    if (call === "cut_off") return fail(report, remedy ?? "");
    if (call === "none" || call === "ignored") return fail(report, `${remedy} Run: ${init}`);
    if (remedy) return warn(report, remedy);
    return settings.budget?.daily_usd !== undefined && !isPriced
      ? warn(`${report} Its price is not known, so budget.daily_usd cannot hold.`, "Set llm.prices.")
      : ok(report);
  } catch (error) {
    if (settings.llm?.pay && codeOf(error) === "out_of_credit")
      return warn("The credit at the provider is too low for the trial, and the doctor buys none.", BUY_CREDIT);
    if (codeOf(error) === "no_model")
      return fail("No model is set, so only slash commands work.", `Set one with: ${init}`);
    if (codeOf(error) !== "model_timeout") throw error;
    return fail(`${settings.llm?.model} did not answer in ${ms / 1000} s.`, "If it is only slow, raise --timeout.");
  }
}
