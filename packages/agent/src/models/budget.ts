import { type Model, type ModelRequest, tokensOfRequest, type Usage } from "@didactyl/core";
import { nameFor } from "@didactyl/skills";
import { type Changes, DidactylError, messageOf } from "@didactyl/util";
import type { DayUsage } from "../agent.ts";
import { AUDIENCE } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { openLedger } from "./ledger.ts";
import type { SharedSpending } from "./shared-spending.ts";
import { formatUsd } from "./usd.ts";

const DEFAULT_DAILY_TOKENS = 2_000_000;
export const NO_PRICE = "The model's price is not known, so budget.daily_usd cannot hold. Set llm.prices.";

/** The run or thread that a request is for. */
interface Spender {
  conversation: string;
  /** Set once the admin has ruled on its question. */
  approver?: unknown;
  job?: unknown;
}

const isAudience = (spender?: Spender): boolean => spender?.conversation.startsWith(AUDIENCE) ?? false;

/** What was spent each day, by the agent's time zone. */
export interface Budget {
  dailyTokens(): number;
  /** For a public audience, also once its share is. */
  isSpent(spender?: Spender): boolean;
  /** Of `budget.daily_sats`, after the payments of all runtimes. */
  satsLeft(): number;
  /**
   * Has the other runtimes count a payment that is about to be made, and learns of theirs. One that is over the cap is
   * left out unless `isAllowed`. Rejects if no relay takes it.
   */
  announce(id: string, sats: number, isAllowed: boolean): Promise<void>;
  /** The sats that all runtimes have spent on model credit today. */
  thinkingToday(): number;
  /** Counts credit that was bought, in one write with `changes`. */
  spendOnThinking(id: string, sats: number, changes: Changes): Promise<void>;
  /** Counts a payment that is about to be made. The caller writes the changes. */
  spend(sats: number): Changes;
  /** Counts a request that was not for a completion, such as a transcription. */
  count(usage: Usage): Promise<void>;
  /** The model, with its requests counted. Even in mid-run, it refuses a job or an audience whose budget is spent. */
  metered(model: Model, spender?: Spender): Model;
  /** What to tell the admin and the changes that record it, if the budget ran out today and they have not been told. */
  dueNotice(): { text: string; changes: Changes } | undefined;
  /** Newest first, beginning with today. */
  days(): DayUsage[];
}

interface Parts extends Uses<"storage" | "clock" | "settings" | "timezone" | "warn"> {
  audienceShare?(): number;
  shared?: SharedSpending;
}

export async function openBudget(parts: Parts): Promise<Budget> {
  const { storage, clock, settings, timezone, warn, shared, audienceShare = () => 1 } = parts;
  const ledger = await openLedger({ storage, clock, timezone });
  const { today } = ledger;
  const dailyTokens = (): number => settings().budget?.daily_tokens ?? DEFAULT_DAILY_TOKENS;
  const dailySats = (): number => settings().budget?.daily_sats ?? 0;
  const satsLeft = (): number => Math.max(0, dailySats() - today().sats - (shared?.elsewhere("payments") ?? 0));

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
    const { audienceTokens: tokens = 0, audienceUsd: usd = 0 } = today();
    const dailyUsd = settings().budget?.daily_usd;
    return tokens >= dailyTokens() * audienceShare() || (dailyUsd !== undefined && usd >= dailyUsd * audienceShare());
  }

  function count({ input, output, cached = 0, usd }: Usage, spender?: Spender): Promise<void> {
    const share = isAudience(spender) && { audienceTokens: input + output, audienceUsd: usd };
    const changes = ledger.add({ requests: 1, input, output, cached, usd, ...share });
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
    if (spender?.job && isSpent()) throw new DidactylError("budget_spent", "The day's budget is used up.");
    const writes: Promise<void>[] = [];
    function onUsage(usage: Usage): void {
      if (usage.usd === undefined && settings().budget?.daily_usd !== undefined && !hasWarned) {
        hasWarned = true;
        warn("budget", NO_PRICE);
      }
      writes.push(count(usage, spender));
    }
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
    count,
    satsLeft,
    async announce(id, sats, isAllowed) {
      // With no cap every payment asks, so there is nothing to hold.
      if (dailySats() > 0) await shared?.add(nameFor(id), "payments", sats, () => isAllowed || sats <= satsLeft());
    },
    thinkingToday: () => (today().thinkingSats ?? 0) + (shared?.elsewhere("thinking") ?? 0),
    async spendOnThinking(id, sats, changes) {
      // If no relay takes it now, the outbox sends it later.
      await shared?.add(id, "thinking", sats).catch((error) => warn("budget", messageOf(error)));
      await storage.write({ ...changes, ...ledger.add({ thinkingSats: sats }) }, { durable: true });
    },
    spend: (sats) => ledger.add({ sats }),
    dueNotice() {
      const limit = today().told ? undefined : reached();
      if (!limit) return undefined;
      const text =
        `Today's budget of ${limit.amount} is used up. I still answer you; everyone else, all triggers and all jobs wait ` +
        `until tomorrow. The setting is budget.${limit.setting}.`;
      return { text, changes: ledger.add({ told: true }) };
    },
    days: ledger.days,
    metered: (model, spender) => ({
      name: model.name,
      window: model.window,
      complete: (request) => completeCounted(model, request, spender),
    }),
  };
}
