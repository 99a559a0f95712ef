import { type Model, type ModelRequest, tokensOfRequest, type Usage } from "@didactyl/core";
import { dateIn } from "@didactyl/skills";
import { type Changes, DidactylError, messageOf, readRows } from "@didactyl/util";
import * as z from "zod";
import type { DayUsage } from "../agent.ts";
import { AUDIENCE } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { formatUsd } from "./usd.ts";

const DEFAULT_DAILY_TOKENS = 2_000_000;
const DAYS_KEPT = 31;
export const NO_PRICE = "The model's price is not known, so budget.daily_usd cannot hold. Set llm.prices.";

const daySchema = z.object({
  requests: z.number(),
  input: z.number(),
  output: z.number(),
  cached: z.number().default(0),
  usd: z.number().optional(),
  sats: z.number(),
  /** The admin was told that the budget ran out. */
  told: z.boolean().optional(),
  /** The part of it that a public audience has used. */
  audience: z.object({ tokens: z.number(), usd: z.number() }).optional(),
});
type Day = z.output<typeof daySchema>;

/** The run or thread that a request is for. */
interface Spender {
  conversation: string;
  /** Set once the admin has ruled on its question. */
  approver?: unknown;
}

const isAudience = (spender?: Spender): boolean => spender?.conversation.startsWith(AUDIENCE) ?? false;

/** What was spent each day, by the agent's time zone. */
export interface Budget {
  dailyTokens(): number;
  /** For a public audience, also once its share is. */
  isSpent(spender?: Spender): boolean;
  satsLeft(): number;
  /** Counts a payment that is about to be made. The caller writes the changes. */
  spend(sats: number): Changes;
  /** The model, with its requests counted. It refuses a public audience whose share is spent, even in mid-run. */
  metered(model: Model, spender?: Spender): Model;
  /** What to tell the admin and the changes that record it, if the budget ran out today and they have not been told. */
  dueNotice(): { text: string; changes: Changes } | undefined;
  /** Newest first, beginning with today. */
  days(): DayUsage[];
}

export async function openBudget({
  storage,
  clock,
  settings,
  timezone,
  warn,
  audienceShare = () => 1,
}: Uses<"storage" | "clock" | "settings" | "timezone" | "warn"> & { audienceShare?(): number }): Promise<Budget> {
  const days = new Map(await readRows(storage, "usage/", daySchema));
  const date = (): string => dateIn(clock.now(), timezone());
  const today = (): Day => days.get(date()) ?? { requests: 0, input: 0, output: 0, cached: 0, sats: 0 };
  const dailyTokens = (): number => settings().budget?.daily_tokens ?? DEFAULT_DAILY_TOKENS;

  let hasWarned = false;

  /** The limit that today has reached, if any. */
  function reached(): { amount: string; setting: string } | undefined {
    const { input, output, usd = 0 } = today();
    const dailyUsd = settings().budget?.daily_usd;
    if (input + output >= dailyTokens())
      return { amount: `${dailyTokens().toLocaleString("en")} tokens`, setting: "daily_tokens" };
    return dailyUsd !== undefined && usd >= dailyUsd
      ? { amount: formatUsd(dailyUsd), setting: "daily_usd" }
      : undefined;
  }

  function isSpent(spender?: Spender): boolean {
    if (reached()) return true;
    if (!isAudience(spender)) return false;
    const { tokens, usd } = today().audience ?? { tokens: 0, usd: 0 };
    const dailyUsd = settings().budget?.daily_usd;
    return tokens >= dailyTokens() * audienceShare() || (dailyUsd !== undefined && usd >= dailyUsd * audienceShare());
  }

  function update(change: (day: Day) => Partial<Day>): Changes {
    const [key, before] = [date(), today()];
    days.set(key, { ...before, ...change(before) });
    // Today is kept even if a wrong clock has left many later days.
    const old = [...days.keys()]
      .sort()
      .slice(0, -DAYS_KEPT)
      .filter((day) => day !== key);
    for (const each of old) days.delete(each);
    return Object.fromEntries([...old, key].map((each) => [`usage/${each}`, JSON.stringify(days.get(each))]));
  }

  function count({ input, output, cached = 0, usd }: Usage, spender?: Spender): Promise<void> {
    if (usd === undefined && settings().budget?.daily_usd !== undefined && !hasWarned) {
      hasWarned = true;
      warn("budget", NO_PRICE);
    }
    const changes = update((day) => ({
      requests: day.requests + 1,
      input: day.input + input,
      output: day.output + output,
      cached: day.cached + cached,
      usd: usd === undefined ? day.usd : (day.usd ?? 0) + usd,
      audience: isAudience(spender)
        ? { tokens: (day.audience?.tokens ?? 0) + input + output, usd: (day.audience?.usd ?? 0) + (usd ?? 0) }
        : day.audience,
    }));
    // The count stands in memory, and the next write holds it too.
    return storage.write(changes).catch((error) => warn("budget", messageOf(error)));
  }

  /** Our own models report each attempt. Any other is counted by what it returns, or else by an estimate. */
  async function completeCounted(
    model: Model,
    request: ModelRequest,
    spender?: Spender,
  ): ReturnType<Model["complete"]> {
    if (isAudience(spender) && !spender?.approver && isSpent(spender))
      throw new DidactylError("budget_spent", "The audience's share of the day's budget is used up.");
    const writes: Promise<void>[] = [];
    const onUsage = (usage: Usage): void => void writes.push(count(usage, spender));
    try {
      const completion = await model.complete({ ...request, onUsage });
      const { usage, message } = completion;
      if (writes.length > 0) return completion;
      const isCounted = usage && usage.input + usage.output > 0;
      onUsage(
        isCounted ? usage : { input: tokensOfRequest(request), output: tokensOfRequest({ messages: [message] }) },
      );
      return completion;
    } catch (error) {
      if (writes.length === 0 && request.signal.aborted) onUsage({ input: tokensOfRequest(request), output: 0 });
      throw error;
    } finally {
      await Promise.all(writes);
    }
  }

  return {
    dailyTokens,
    isSpent,
    satsLeft: () => Math.max(0, (settings().budget?.daily_sats ?? 0) - today().sats),
    spend: (sats) => update((day) => ({ sats: day.sats + sats })),
    dueNotice() {
      const limit = today().told ? undefined : reached();
      if (!limit) return undefined;
      const text =
        `Today's budget of ${limit.amount} is used up. I still answer you; everyone else and all triggers wait ` +
        `until tomorrow. The setting is budget.${limit.setting}.`;
      return { text, changes: update(() => ({ told: true })) };
    },
    days: () =>
      [...new Map([...days, [date(), today()]])]
        .filter(([day]) => day <= date())
        .sort(([a], [b]) => (a < b ? 1 : -1))
        .map(([day, { told: _, audience: _part, ...usage }]) => ({ date: day, ...usage })),
    metered: (model, spender) => ({
      name: model.name,
      window: model.window,
      complete: (request) => completeCounted(model, request, spender),
    }),
  };
}
