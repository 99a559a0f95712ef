// A small model, or a server with the wrong chat template, often writes its tool call into the text.

import { isFields, parseJson } from "@didactyl/util";
import type { ToolCall } from "../model.ts";

type Written = Pick<ToolCall, "name" | "arguments">;

/** What chat templates put around a call. */
const WRAPPER =
  "<\\/?(?:\\w+:)?(?:tool_calls?|function_calls?|tool_use|tools?)>|<\\|(?:python_tag|eom_id|eot_id|tool_call|call)\\|>|\\[(?:TOOL_CALLS|(?:END_)?TOOL_REQUEST)\\]|```(?:json|xml|tool_call|tool_code)?";
/** No model writes a real call this long, and the patterns here would run out of stack on megabytes. */
const MAX_CHARACTERS = 200_000;
const MAX_NESTING = 8;
const WRAPPERS = new RegExp(`(?:\\s|${WRAPPER})*`, "iy");
/** The forms that name the tool ahead of its arguments, which follow as JSON or as tags. */
const HEAD =
  /<function=([\w.-]+)>|<(?:invoke|function) name="([\w.-]+)">|([\w.-]+)\[ARGS\]|<\|channel\|>\w+ to=([\w.-]+)[^{]{0,60}/y;
const PARAMETER = /\s*<parameter(?:=([^>\s]+)| name="([^"]+)")>\n?(.*?)\n?<\/parameter>/sy;
const TAIL = /\s*(?:<\/(?:function|invoke)>)?/y;

const CALL_MARKUP =
  /<(\w+:)?(tool_call|function_call|tool_use|start_function_call)s?>|<function[= ]|<invoke name=|\[TOOL_(CALLS|REQUEST)\]|<[|｜](python_tag|tool[_▁]call)|to=functions\.|```tool_(code|call)/i;
const NAME_FIELD = /["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)["']/;
/** Forms in which only an offered tool's name shows that a call was meant. */
const NAMED_FIRST = [
  /^(?:```(?:\w*\s+)?)?\[?([\w.-]+) ?[({]/, // [post(text="Hi")]
  /^(?:```\w*\s*)?\{\s*"([\w.-]+)"\s*:\s*\{/, // {"post": {"text": "Hi"}}
  /^<([\w.-]+)[ />]/m, // <post><text>Hi</text></post>
  /^Action: *([\w.-]+)\s*Action Input:/m, // ReAct
];
const ARGUMENT_FIELDS = ["arguments", "parameters", "args", "input", "tool_input", "action_input"];

const plainName = (name: string): string => name.replace(/^functions\./, "");

/** Where the JSON object or list that starts at `from` ends. */
function endOfJson(text: string, from: number): number {
  const token = /"(?:[^"\\]|\\.)*"?|[{}[\]]/g;
  token.lastIndex = from;
  let depth = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    depth += match[0] === "{" || match[0] === "[" ? 1 : match[0].length === 1 ? -1 : 0;
    if (depth === 0) return token.lastIndex;
  }
  return text.length;
}

/** Undefined unless all of the value is calls. */
function callsIn(value: unknown, depth = 0): Written[] | undefined {
  if (depth > MAX_NESTING) return undefined;
  if (Array.isArray(value)) {
    const each = value.map((item) => callsIn(item, depth + 1));
    return each.length > 0 && each.every((calls) => calls !== undefined) ? each.flat() : undefined;
  }
  if (!isFields(value)) return undefined;
  const inner = value.tool_calls ?? value.tool_call ?? value.function_call ?? value.function;
  if (typeof inner === "object") return callsIn(inner, depth + 1);
  const name = value.name ?? value.tool ?? value.tool_name ?? value.function ?? value.action;
  const args = ARGUMENT_FIELDS.map((field) => value[field]).find((each) => each !== undefined);
  // With a description, it is a tool's definition that the model is quoting.
  if (typeof name !== "string" || args === undefined || "description" in value) return undefined;
  return [{ name: plainName(name), arguments: typeof args === "string" ? args : JSON.stringify(args) }];
}

/** The calls in a text that holds nothing else, in the JSON and tag forms of the common chat templates. */
export function writtenCalls(text: string): Written[] | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  let at = 0;
  function take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  }
  function takeJson(): string | undefined {
    if (!take(/\s*(?=[{[])/y)) return undefined;
    const from = at;
    at = endOfJson(text, from);
    return text.slice(from, at);
  }
  function takeParameters(): string {
    const fields: [string, string][] = [];
    for (let match = take(PARAMETER); match; match = take(PARAMETER))
      fields.push([match[1] ?? match[2] ?? "", match[3] ?? ""]);
    return JSON.stringify(Object.fromEntries(fields));
  }

  const calls: Written[] = [];
  for (take(WRAPPERS); at < text.length; take(WRAPPERS)) {
    const name = take(HEAD)?.slice(1).find(Boolean);
    const found = name
      ? [{ name: plainName(name), arguments: takeJson() ?? takeParameters() }]
      : callsIn(parseJson(takeJson() ?? ""));
    if (!found?.every((call) => isFields(parseJson(call.arguments)))) return undefined;
    calls.push(...found);
    take(TAIL);
  }
  return calls.length > 0 ? calls : undefined;
}

/** Whether a text seems to hold a call, though not one that can be run: among prose, broken, or in a rare form. */
export function resemblesCall(text: string, toolNames: string[]): boolean {
  if (CALL_MARKUP.test(text) || writtenCalls(text)) return true;
  if (NAMED_FIRST.some((form) => toolNames.includes(plainName(form.exec(text)?.[1] ?? "")))) return true;
  const named = NAME_FIELD.exec(text)?.[1];
  const hasArguments = ARGUMENT_FIELDS.some((field) => text.includes(`"${field}"`) || text.includes(`'${field}'`));
  if (!named) return false;
  return toolNames.includes(plainName(named)) ? hasArguments || text.startsWith("{") : /"arguments"\s*:/.test(text);
}
