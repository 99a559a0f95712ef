import type { Completion, Model, ModelRequest } from "@didactyl/core";
import { type Changes, readRows } from "@didactyl/nostr";
import { dateIn } from "@didactyl/skills";
import * as z from "zod";
import type { DayUsage } from "./agent.ts";
import type { Base } from "./base.ts";
import { CHARACTERS_PER_TOKEN } from "./threads/exchange.ts";

const DEFAULT_DAILY_TOKENS = 2_000_000;
const DAYS_KEPT = 31;

const daySchema = z.object({
  requests: z.number(),
  input: z.number(),
  output: z.number(),
  sats: z.number(),
  /** The admin was told that the tokens ran out. */
  told: z.boolean().optional(),
});
type Day = z.output<typeof daySchema>;

/** What was spent each day, by the agent's time zone. */
export interface Budget {
  dailyTokens(): number;
  isSpent(): boolean;
  satsLeft(): number;
  /** Counts a payment that is about to be made. The caller writes the changes. */
  spend(sats: number): Changes;
  /** The model, with its requests counted. */
  metered(model: Model): Model;
  /** The changes that record the notice, if the tokens ran out today and the admin has not been told. */
  dueNotice(): Changes | undefined;
  /** Newest first, beginning with today. */
  days(): DayUsage[];
}

function estimate({ messages, tools }: ModelRequest, { message }: Completion): NonNullable<Completion["usage"]> {
  const tokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / CHARACTERS_PER_TOKEN);
  const texts = messages.map((each) => ({ ...each, images: undefined }));
  return { input: tokens([texts, tools]), output: tokens(message) };
}

export async function openBudget({ storage, clock, settings, timezone }: Base): Promise<Budget> {
  const days = new Map(await readRows(storage, "usage/", daySchema));
  const date = (): string => dateIn(clock.now(), timezone());
  const today = (): Day => days.get(date()) ?? { requests: 0, input: 0, output: 0, sats: 0 };
  const dailyTokens = (): number => settings().budget?.daily_tokens ?? DEFAULT_DAILY_TOKENS;

  function isSpent(): boolean {
    const { input, output } = today();
    return input + output >= dailyTokens();
  }

  function update(change: (day: Day) => Partial<Day>): Changes {
    const [key, before] = [date(), today()];
    days.set(key, { ...before, ...change(before) });
    const old = [...days.keys()].sort().slice(0, -DAYS_KEPT);
    for (const each of old) days.delete(each);
    return Object.fromEntries([...old, key].map((each) => [`usage/${each}`, JSON.stringify(days.get(each))]));
  }

  return {
    dailyTokens,
    isSpent,
    satsLeft: () => Math.max(0, (settings().budget?.daily_sats ?? 0) - today().sats),
    spend: (sats) => update((day) => ({ sats: day.sats + sats })),
    dueNotice: () => (isSpent() && !today().told ? update(() => ({ told: true })) : undefined),
    days: () =>
      [...new Map([...days, [date(), today()]])]
        .sort(([a], [b]) => (a < b ? 1 : -1))
        .map(([day, { told: _, ...usage }]) => ({ date: day, ...usage })),
    metered: (model) => ({
      name: model.name,
      async complete(request) {
        const completion = await model.complete(request);
        const reported = completion.usage && completion.usage.input + completion.usage.output > 0;
        const { input, output } = (reported && completion.usage) || estimate(request, completion);
        await storage.write(
          update((day) => ({ requests: day.requests + 1, input: day.input + input, output: day.output + output })),
        );
        return completion;
      },
    }),
  };
}
