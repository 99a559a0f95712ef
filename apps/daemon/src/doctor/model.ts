import { randomInt } from "node:crypto";
import type { Settings } from "@didactyl/agent";
import { defineTool, type Message, specOf } from "@didactyl/core";
import { modelCatalog } from "@didactyl/core/models";
import * as z from "zod";
import { inTime } from "../status/observer.ts";
import { fail, ok, type Verdict } from "./finding.ts";

export interface ModelCheck {
  llm: Settings["llm"];
  usesTools: boolean;
  fetch: typeof fetch;
  ms: number;
  /** The command line that sets a model. */
  init: string;
}

/** The model has to call a tool, and repeat a number that only the tool's result holds. */
export async function checkModel({ llm, usesTools, fetch, ms, init }: ModelCheck): Promise<Verdict> {
  const model = modelCatalog(llm, { fetch }).default;
  if (!model) return fail("No model is set, so only slash commands work.", `Set one with: ${init}`);
  const number = String(randomInt(100, 1000));
  const tool = defineTool({
    name: "ticket_number",
    description: "Gives the number of the user's ticket.",
    input: z.object({}),
    effect: "none",
    run: () => number,
  });
  const content = usesTools ? `Call ${tool.name}, then tell me the number in digits.` : "Say OK.";
  const messages: Message[] = [{ role: "user", content }];
  const request = { messages, tools: usesTools ? [specOf(tool)] : [], signal: new AbortController().signal };
  const late = `${model.name} did not answer in ${ms / 1000} s. If it is only slow, raise --timeout.`;
  const { message: first } = await inTime(ms, late, model.complete(request));
  if (!usesTools) return ok(`${model.name} answered. Tools are off, so none was offered.`);

  const another = `Choose a model that supports tool calls, with: ${init}`;
  if (first.cutOff) return fail(`${model.name} ran out of tokens before it called the tool.`, "Raise llm.max_tokens.");
  if (!first.calls?.some(({ name }) => name === tool.name))
    return fail(`${model.name} answered, but did not call the tool.`, another);
  const result = JSON.stringify({ success: true, number });
  messages.push(first, ...first.calls.map(({ id }): Message => ({ role: "tool", callId: id, content: result })));
  const { message: second } = await inTime(ms, late, model.complete(request));
  if (!second.content.includes(number)) return fail(`${model.name} called the tool, but ignored its result.`, another);
  return ok(`${model.name} called a tool and used its result.`);
}
