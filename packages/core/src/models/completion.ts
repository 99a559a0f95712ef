// Turns what a server answered into the message that a thread keeps.

import { parseJson } from "@didactyl/util";
import type { Answer, ApiUsage } from "../apis/api.ts";
import type { AssistantMessage, ModelRequest, ToolCall, Usage } from "../model.ts";
import { isPortableId, uniqueIds } from "./call-ids.ts";
import type { ModelOptions, Prices } from "./options.ts";
import { writtenCalls } from "./written-calls.ts";

/** Providers that bill a write to their cache ask this much of the input price for it. */
const CACHE_WRITE_FACTOR = 1.25;
const WEB_MODEL = /:online\b|-online$|(^|\/)(sonar|compound)\b|^perplexity\/|-search-(preview|api)|deep-research/i;
const WEB_PARAMETERS = ["plugins", "tools", "mcp_servers", "web_search_options", "search_parameters", "enable_search"];

/** Whether the model's name or settings let it read the web. It need not show that it did. */
export function readsWeb({ model, extraBody = {} }: ModelOptions): boolean {
  return WEB_MODEL.test(model.trim()) || WEB_PARAMETERS.some((name) => extraBody[name]);
}

/** A call that comes twice, with one id or with none, is one call. With two ids, the model asked twice. */
function withoutRepeats(calls: ToolCall[]): ToolCall[] {
  const ids = new Map<string, string[]>();
  return calls.filter(({ id, name, arguments: args }) => {
    const key = `${name} ${JSON.stringify(parseJson(args)) ?? args}`;
    const before = ids.get(key);
    ids.set(key, [...(before ?? []), id]);
    return !before || (id !== "" && !before.includes(id) && !before.includes(""));
  });
}

/** `text` is the answer without its reasoning. `owner` names the endpoint and the model that wrote it. */
export function messageOfAnswer(answer: Answer, text: string, request: ModelRequest, owner: string): AssistantMessage {
  const written = answer.calls.length === 0 && request.tools.length > 0 ? writtenCalls(text) : undefined;
  const isRunnable = written?.every((call) => request.tools.some(({ name }) => name === call.name));
  const given = written && isRunnable ? written.map((call) => ({ id: "", ...call })) : answer.calls;
  const tidy = given.map((call) => ({
    ...call,
    id: call.id.trim(),
    name: call.name.trim(),
    arguments: call.arguments.trim() ? call.arguments : "{}",
  }));

  const message: AssistantMessage = { role: "assistant", content: isRunnable ? "" : text };
  if (tidy.length > 0) {
    const claimId = uniqueIds(request.messages.flatMap((each) => (each.role === "tool" ? each.callId : [])));
    message.calls = withoutRepeats(tidy).map((call) => ({ ...call, id: claimId(call.id) }));
  }
  if (answer.native || message.calls?.some((call) => call.native || !isPortableId(call.id)))
    message.native = { provider: owner, fields: answer.native ?? {} };
  if (answer.cutOff) message.cutOff = true;
  if (answer.readWeb) message.foreign = true;
  return message;
}

/** Prices that the owner set win over a cost that the provider reports, and that over the prices that it lists. */
export function priced(usage: ApiUsage, set?: Prices, listed?: Prices): Usage {
  const { input, output, cached = 0, cacheWritten = 0 } = usage;
  function costAt({ input: perInput = 0, cached: perCached = perInput, output: perOutput = 0 }: Prices): number {
    const uncached = Math.max(0, input - cached) + cacheWritten * (CACHE_WRITE_FACTOR - 1);
    return (uncached * perInput + cached * perCached + output * perOutput) / 1e6;
  }
  const usd = set && Object.keys(set).length > 0 ? costAt(set) : (usage.usd ?? (listed && costAt(listed)));
  return { input, output, ...(cached > 0 && { cached }), ...(usd !== undefined && { usd }) };
}
