// A long result is kept apart from its thread (store.ts), so that a stub can stand for it and `result_read` reopen it.
import { escapeContext, type Step, type ToolMessage, tokensOfRequest } from "@didactyl/core";
import { type Fields, holdsWhole, isFields, parseJson, startOf, textsIn, union } from "@didactyl/util";

export const RESULT_READ = "result_read";

/** The characters of a stub's excerpt, and of the short fields that it keeps. */
const STUB_CHARACTERS = 300;
/** What a finished exchange keeps of its long results, so that most follow-up questions need no reopening. */
const WHOLE_TOKENS = 3000;
const MAX_LINKS = 30;
const ADDRESS = /\b(?:(?:https?|wss?):\/\/|n(?:profile|event|addr)1|[\w.-]{1,64}@)[^\s"'`<>]*[\w/=]/g;

export const asResult = (fields: Fields): string => escapeContext(JSON.stringify(fields), "\\u003c");

/** A result's short fields, such as an exit code, and the rest: one long text under its own name, or else JSON. */
export function splitResult(json: string): { head: Fields; key: string; body: string } {
  const parsed = parseJson(json);
  const { success, untrusted, ...fields } = isFields(parsed)
    ? parsed
    : { text: json, success: true, untrusted: undefined };
  const head: Fields = { success, untrusted };
  const long: [string, unknown][] = [];
  let room = STUB_CHARACTERS;
  for (const [key, value] of Object.entries(fields)) {
    const size = key.length + JSON.stringify(value).length;
    if (size > room) long.push([key, value]);
    else [head[key], room] = [value, room - size];
  }
  const [key = "json", text] = long.length === 1 ? (long[0] ?? []) : [];
  return typeof text === "string"
    ? { head, key, body: text }
    : { head, key: "json", body: JSON.stringify(Object.fromEntries(long)) };
}

/** `links` are addresses from the result that the stub is still to show. */
export function stubOf(step: ToolMessage, links: string[] = []): ToolMessage {
  const { head, body } = splitResult(step.content);
  const ours = { success: head.success, shortened: `${RESULT_READ} with id ${step.kept} reopens this.` };
  const excerpt = { start: `${startOf(body, STUB_CHARACTERS)}…`, links: links.length > 0 ? links : undefined };
  return { ...step, shown: "stub", content: asResult({ ...ours, ...head, ...ours, ...excerpt }) };
}

export const canShrink = (step: Step): step is ToolMessage =>
  step.role === "tool" && step.kept !== undefined && step.shown !== "stub";

/**
 * The steps of a finished run, with stubs for all but the newest few of its long results. This is the cheapest moment:
 * the provider's cache loses only the end of this one run.
 */
export function withStubs(steps: Step[]): Step[] {
  if (!steps.some(canShrink)) return steps;
  // An address that the answer passes on must still count as given, or "open the second one" would ask.
  const named = union(steps.at(-1)?.content.match(ADDRESS) ?? []).slice(0, MAX_LINKS);
  let room = WHOLE_TOKENS;
  const shrunk = steps.toReversed().map((step) => {
    if (!canShrink(step)) return step;
    const tokens = tokensOfRequest({ messages: [step] });
    if (tokens <= room) {
      room -= tokens;
      return step;
    }
    const texts = textsIn(parseJson(step.content));
    return stubOf(
      step,
      named.filter((address) => texts.some((text) => holdsWhole(text, address))),
    );
  });
  return shrunk.reverse();
}
