// `ask`'s options, checked, and the methods that are built on `ask`. Agents, assistants and their stand-ins share these.
import * as z from "zod";
import type { AnswerOptions, AskOptions, Assistant, MessageContext } from "./agent.ts";
import { checkedOption } from "./checked-option.ts";
import { labelsSchema } from "./threads/steps.ts";

const placeSchema = z.object({
  thread: z
    .string()
    .regex(/^\P{Cs}{1,200}$/u, "use 1 to 200 characters")
    .optional(),
});

/** All of `ask`'s options but the signal. */
export const askSchema = placeSchema.extend({
  id: z.string().optional(),
  context: z.union([z.string(), z.object({ text: z.string(), labels: labelsSchema })]).optional(),
  literal: z.boolean().optional(),
});

const checked = <Value>(method: string, schema: z.ZodType<Value>, given: unknown): Value =>
  checkedOption(method, () => schema.parse(given));

export const threadIn = (options: unknown = {}): string | undefined => checked("history", placeSchema, options).thread;

export function checkAsk(
  text: unknown,
  options: AskOptions,
): Omit<AskOptions, "signal"> & { context?: MessageContext } {
  checked("ask", z.string(), text);
  const { context: given, ...rest } = checked("ask", askSchema, options);
  const context: MessageContext | undefined =
    typeof given === "string" ? { text: given, labels: ["foreign", "private"] } : given;
  return { ...rest, context: context?.text.trim() ? context : undefined };
}

/**
 * `approve` and `deny` for anything that has an `ask`, such as a wrapper around an agent.
 *
 * @example
 * const logged = { ...agent, ask, ...answersBy(ask) };
 */
export function answersBy(ask: Assistant["ask"]): Pick<Assistant, "approve" | "deny"> {
  // Without a code, the command would answer whichever question was asked last.
  const codeSchema = z.string().regex(/^[a-z\d]{1,16}$/i, "give the approval's code");
  const answer = async (verdict: string, code: string, { id, signal }: AnswerOptions = {}): ReturnType<typeof ask> =>
    ask(`/${verdict} ${checked(verdict, codeSchema, code)}`, { id, signal });
  return {
    approve: (code, options) => answer(options?.allow ? "allow" : "approve", code, options),
    deny: (code, options) => answer("deny", code, options),
  };
}
