import { type Message, refusal, type Step, unansweredCalls } from "@didactyl/core";
import * as z from "zod";
import { labelsSchema, stepSchema } from "../journal/messages.ts";
import type { Run } from "../journal/run.ts";

/** A rule of thumb for English and JSON. It sizes budgets, and no limit of a model depends on it. */
export const CHARACTERS_PER_TOKEN = 4;
const SET_ASIDE = "[My answer here drew on text by others, and has been set aside.]";

/** One message and all that came of it. Loose, since another runtime's fields must survive our next write. */
export const exchangeSchema = z.looseObject({
  id: z.string().regex(/^[\w-]+$/),
  /** Milliseconds since 1970. It orders the thread. */
  at: z.number(),
  /** A `message` is text that the person typed. The text of the other kinds is ours. */
  kind: z.enum(["message", "notice", "summary"]),
  text: z.string(),
  attached: z.string().optional(),
  /** Ends with what was said in answer. */
  steps: z.array(stepSchema),
  labels: labelsSchema,
  mixed: z.array(z.string()).optional(),
  allowed: z.array(z.string()).optional(),
});

export type Exchange = z.output<typeof exchangeSchema>;

export function messagesOf(
  { text, attached, steps }: Pick<Exchange, "text" | "attached" | "steps">,
  images?: string[],
): Message[] {
  return [
    { role: "user", content: attached ? `${text}\n\n${attached}` : text, ...(images?.length && { images }) },
    ...steps,
  ];
}

const sizes = new WeakMap<Exchange, number>();

export function tokensOf(exchange: Exchange): number {
  const size = sizes.get(exchange) ?? Math.ceil(JSON.stringify(messagesOf(exchange)).length / CHARACTERS_PER_TOKEN);
  sizes.set(exchange, size);
  return size;
}

export function said(content: string): Step {
  return { role: "assistant", content };
}

/** A run as an exchange that any model will accept: every call has a result, and it ends with `answer`. */
export function exchangeOf(run: Run, answer: string, at: number): Exchange {
  const { id, text, attached, labels, mixed, allowed } = run;
  const cutShort = unansweredCalls(run.steps).map(({ id: callId }, index): Step => {
    const reason = index === 0 && run.call?.started ? "Interrupted. It may have had its effect." : "It did not run.";
    return { role: "tool", callId, content: refusal(reason).content };
  });
  const steps = [...run.steps, ...cutShort];
  const last = steps.at(-1);
  const work = last?.role === "assistant" ? steps.slice(0, -1) : steps;
  const ending = last?.role === "assistant" ? { ...last, content: answer } : said(answer);
  return { id, at, kind: "message", text, attached, steps: [...work, ending], labels, mixed, allowed };
}

/** Cuts long results, then long texts, and at last drops the calls, until the exchange is within `maxTokens`. */
export function fitted(exchange: Exchange, maxTokens: number): Exchange {
  const room = maxTokens * CHARACTERS_PER_TOKEN;
  const cut = (text: string, keep: number): string =>
    text.length <= keep ? text : `${text.slice(0, keep).replace(/[\ud800-\udbff]$/, "")}… [cut]`;
  let result = exchange;
  for (let keep = Math.floor(room / 2); tokensOf(result) > maxTokens && keep >= 200; keep = Math.floor(keep / 2)) {
    const steps = exchange.steps.map((step) =>
      step.role === "tool" ? { ...step, content: cut(step.content, keep) } : step,
    );
    result = { ...exchange, steps, attached: exchange.attached && cut(exchange.attached, keep) };
  }
  if (tokensOf(result) <= maxTokens) return result;
  const answer = exchange.steps.at(-1)?.content ?? "";
  const share = Math.floor(room * 0.9);
  const text = cut(exchange.text, Math.max(share / 2, share - answer.length));
  return { ...exchange, text, attached: undefined, steps: [said(cut(answer, Math.max(100, share - text.length)))] };
}

/** What is left of a foreign exchange once it is set aside: what the person typed, if anything. */
export function withoutForeign({ id, at, kind, text }: Exchange): Exchange | undefined {
  return kind === "message" ? { id, at, kind, text, steps: [said(SET_ASIDE)], labels: [] } : undefined;
}
