import type { Settings } from "@didactyl/agent";
import { codeOf } from "@didactyl/util";
import type { Config } from "../config/schema.ts";
import type { Home } from "../home/home.ts";
import { tryWithTools } from "../setup/trial.ts";
import { fail, ok, type Verdict, warn } from "./finding.ts";

export interface ModelCheck {
  settings: Settings;
  config: Config;
  home: Home;
  fetch: typeof fetch;
  /** The deadline of one request. */
  ms: number;
  /** The command line that sets a model. */
  init: string;
}

export async function checkModel({ settings, config, home, fetch, ms, init }: ModelCheck): Promise<Verdict> {
  try {
    const { call, report, remedy, isPriced } = await tryWithTools(settings.llm, config, home, { fetch, timeoutMs: ms });
    if (call === "cut_off") return fail(report, remedy ?? "");
    if (call === "none" || call === "ignored") return fail(report, `${remedy} Run: ${init}`);
    if (remedy) return warn(report, remedy);
    return settings.budget?.daily_usd !== undefined && !isPriced
      ? warn(`${report} Its price is not known, so budget.daily_usd cannot hold.`, "Set llm.prices.")
      : ok(report);
  } catch (error) {
    if (codeOf(error) === "no_model")
      return fail("No model is set, so only slash commands work.", `Set one with: ${init}`);
    if (codeOf(error) !== "model_timeout") throw error;
    return fail(`${settings.llm?.model} did not answer in ${ms / 1000} s.`, "If it is only slow, raise --timeout.");
  }
}
