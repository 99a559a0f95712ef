// The sections `audience` and `triggers`. They are not portable settings, so only the file can set them.
import type { Audience, Rate } from "@didactyl/agent";
import { listOf, numeric, parsedBy } from "@didactyl/agent/settings";
import { parsePublicKey } from "@didactyl/signer-interface";
import * as z from "zod";
import { word } from "./fields.ts";

const ANYONE = "anyone";

const most = numeric(z.int().nonnegative());
const count = numeric(z.int().positive());
const rate = z
  .object({ per_minute: most, per_hour: most, per_day: most })
  .partial()
  .transform((given): Rate => ({ perMinute: given.per_minute, perHour: given.per_hour, perDay: given.per_day }));

function parseAdmitted(text: string): string {
  try {
    return text.trim().toLowerCase() === ANYONE ? ANYONE : parsePublicKey(text);
  } catch {
    throw new Error(`Use "${ANYONE}", or a list of npubs.`);
  }
}

export const audienceSchema = z
  .object({
    admit: listOf(parsedBy(parseAdmitted)),
    block: listOf(parsedBy(parsePublicKey)),
    tools: listOf(word),
    system: z.string(),
    rates: z.object({ sender: rate, total: rate, questions: rate }).partial(),
    budget_share: numeric(z.number().min(0).max(1)),
    max_threads: count,
  })
  .partial();

export const triggersSchema = z.object({ sender: rate, skill: rate, waiting: count }).partial();

/** Undefined unless the section admits someone. */
export function audienceOf(section: z.output<typeof audienceSchema> = {}): Audience | undefined {
  const { admit, block, tools, system, rates, budget_share: budgetShare, max_threads: maxThreads } = section;
  const [admitted, blocked] = [new Set(admit), new Set(block)];
  if (admitted.size === 0) return undefined;
  return {
    admit: (pubkey) => (admitted.has(ANYONE) || admitted.has(pubkey)) && !blocked.has(pubkey),
    // Never SYSTEM.md, which was written for the admin's eyes.
    system: system ?? "",
    tools,
    rates,
    budgetShare,
    maxThreads,
  };
}
