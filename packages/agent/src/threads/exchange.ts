import {
  cutToTokens,
  escapeContext,
  estimateTokens,
  type Message,
  refusal,
  type Step,
  tokensOfRequest,
  unansweredCalls,
  withContext,
} from "@didactyl/core";
import * as z from "zod";
import { noteShownTo } from "../approvals/question-notes.ts";
import { rulingSchema, rulingsAfter } from "../runs/rulings.ts";
import type { End, Run } from "../runs/schema.ts";
import { labelsSchema, stepSchema } from "./steps.ts";

/** One message and all that came of it. Loose, since another runtime's fields must survive our next write. */
export const exchangeSchema = z.looseObject({
  id: z.string().regex(/^[\w-]+$/),
  /** Milliseconds since 1970. It orders the thread. */
  at: z.number(),
  /** A `message` is text that the person typed. The text of the other kinds is ours. */
  kind: z.enum(["message", "notice", "summary"]),
  text: z.string(),
  /** What a skill's template made of the text. It is kept only until the exchange joins a thread. */
  rendered: z.string().optional(),
  /** What the runtime told the model ahead of the text. Nobody typed it. */
  context: z.string().optional(),
  /** What the model was told of an approval question. A placeholder leaves it out. */
  note: z.string().optional(),
  /** What the text replies to. It is kept apart from `context`, since it may be foreign and is then set aside. */
  quote: z.string().optional(),
  /** When its message expires (NIP-40), or for a summary the first of them, in seconds. Such an exchange belongs in no archive. */
  expiresAt: z.number().optional(),
  /** What the clock showed, where `at` had to be later to keep the order. */
  clockAt: z.number().optional(),
  attached: z.string().optional(),
  /** Ends with what was said in answer. */
  steps: z.array(stepSchema),
  labels: labelsSchema,
  /** Its model could see private data that a tool gave, and not only the memories in its prompt. */
  sawPrivate: z.boolean().optional(),
  /** Its foreign text is gone, and its answer only says so. */
  isPlaceholder: z.boolean().optional(),
  /** The next message steered its run, and carried on its work. */
  isCarriedOn: z.boolean().optional(),
  mixed: z.array(z.string()).optional(),
  allowed: z.array(z.string()).optional(),
  /** How its run ended, unless with an answer. This and the next two are only for apps to show. */
  status: z.enum(["limit", "stopped", "failed"]).optional().catch(undefined),
  /** If its run ended among its calls, the index in `steps` from which the results only say so. */
  ranUntil: z.number().optional(),
  rulings: z.array(rulingSchema).optional().catch(undefined),
});

export type Exchange = z.output<typeof exchangeSchema>;

/** What goes with a message but is not stored in its exchange. */
export interface Extras {
  images?: string[];
  /** Further texts for its `<context>` block. */
  added?: string[];
}

export function userMessageOf(
  exchange: Pick<Exchange, "kind" | "context" | "note" | "quote" | "text" | "rendered" | "attached" | "labels">,
  { images, added = [] }: Extras = {},
): Message {
  const { kind, context, note, quote, rendered: text = exchange.text, attached, labels } = exchange;
  // Behind our own block, clean text stays exactly as typed. Any other text is kept from posing as a block.
  const typed = context && !labels.includes("foreign") ? text : escapeContext(text);
  const body = attached ? `${typed}\n\n${escapeContext(attached)}` : typed;
  const content = context ? withContext([context, note, quote, ...added].filter(Boolean).join("\n"), body) : body;
  return { role: "user", content, ...(images?.length && { images }), ...(kind === "summary" && { summary: true }) };
}

/** The same objects each time, since their sizes are remembered. */
const plainMessages = new WeakMap<Exchange, Message[]>();

export function messagesOf(exchange: Exchange, extras: Extras = {}): Message[] {
  if (extras.images?.length || extras.added?.length) return [userMessageOf(exchange, extras), ...exchange.steps];
  const messages = plainMessages.get(exchange) ?? [userMessageOf(exchange), ...exchange.steps];
  plainMessages.set(exchange, messages);
  return messages;
}

const sizes = new WeakMap<Exchange, number>();

export function tokensOf(exchange: Exchange): number {
  const size = sizes.get(exchange) ?? tokensOfRequest({ messages: messagesOf(exchange) });
  sizes.set(exchange, size);
  return size;
}

export const sizeOf = (exchanges: Exchange[]): number => exchanges.reduce((sum, each) => sum + tokensOf(each), 0);

export function said(content: string): Step {
  return { role: "assistant", content };
}

/** A run as an exchange that any model will accept: every call has a result, and it ends with `answer`. */
export function exchangeOf(run: Run, { text: answer, status }: End, at: number, notRun = "It did not run."): Exchange {
  const { id, text, quote, expiresAt, attached, labels, mixed, allowed } = run;
  const unanswered = unansweredCalls(run.steps).map(({ id: callId }, index): Step => {
    const reason = index === 0 && run.call?.started ? "Interrupted. It may have had its effect." : notRun;
    return { role: "tool", callId, content: refusal(reason).content, success: false };
  });
  const steps = [...run.steps, ...unanswered];
  const last = steps.at(-1);
  const work = last?.role === "assistant" ? steps.slice(0, -1) : steps;
  const ending = last?.role === "assistant" ? { ...last, content: answer } : said(answer);
  return {
    id,
    at,
    kind: "message",
    context: run.plan?.context,
    note: noteShownTo(run),
    quote,
    expiresAt,
    text,
    attached,
    steps: [...work, ending],
    labels,
    sawPrivate: labels.includes("private") ? run.sawPrivate : undefined,
    mixed,
    allowed,
    status: status === "answered" ? undefined : status,
    ranUntil: unanswered.length > 0 ? run.steps.length : undefined,
    rulings: rulingsAfter(run, "withdrawn"),
  };
}

/** A line for each call that succeeded, all within about `maxTokens`. */
function listOfCalls(steps: Step[], maxTokens: number): string {
  const lines = steps.flatMap((step, index) =>
    (step.role === "assistant" ? (step.calls ?? []) : []).flatMap((call, offset) => {
      const result = steps[index + 1 + offset];
      return result?.role === "tool" && result.success ? `${call.name} ${call.arguments}` : [];
    }),
  );
  const cut = lines.map((line) => cutToTokens(line, Math.max(12, Math.min(60, maxTokens / lines.length - 1)), "…"));
  return lines.length > 0
    ? cutToTokens(["Calls that went through for this message:", ...cut].join("\n"), maxTokens)
    : "";
}

/** Cuts long results, then long texts, and at last drops the calls, until the exchange is within `maxTokens`. */
export function fitted(exchange: Exchange, maxTokens: number): Exchange {
  let result = exchange;
  for (let keep = Math.floor(maxTokens / 2); tokensOf(result) > maxTokens && keep >= 50; keep = Math.floor(keep / 2)) {
    const steps = exchange.steps.map((step) =>
      step.role === "tool" ? { ...step, content: cutToTokens(step.content, keep) } : step,
    );
    result = { ...exchange, steps, attached: exchange.attached && cutToTokens(exchange.attached, keep) };
  }
  if (tokensOf(result) <= maxTokens) return result;
  const answer = exchange.steps.at(-1)?.content ?? "";
  // "Continue" must not do again what the dropped calls did.
  const done = exchange.status === "limit" ? listOfCalls(exchange.steps, maxTokens / 2) : "";
  const share = Math.floor(maxTokens * 0.9) - 30 - estimateTokens(done);
  const text = cutToTokens(exchange.text, Math.max(25, share / 2, share - estimateTokens(answer)));
  const steps = [said(cutToTokens(answer, Math.max(25, share - estimateTokens(text))))];
  return { ...exchange, text, note: done || exchange.note, quote: undefined, attached: undefined, steps };
}

/** Whether it holds private data that a tool gave. Where that was not recorded, any private data may be such. */
export function showsPrivate({ sawPrivate, labels }: Pick<Exchange, "sawPrivate" | "labels">): boolean {
  return sawPrivate ?? labels.includes("private");
}
