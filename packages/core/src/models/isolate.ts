// Finds the cause of a refusal that does not name one, so that it does not fail every later message too.
//
// It begins with the smallest request. If that is refused as well, no part of ours is to blame. Otherwise it adds
// back the parameters, the tools, the length and the earlier exchanges, and halves whichever is refused until one
// culprit is left. The answers to these probes are thrown away, so no call in them ever runs.
import { NULL_CONTENT } from "../apis/chat/request.ts";
import { splitExchanges } from "../fit.ts";
import type { Message, ModelRequest, ToolSpec } from "../model.ts";
import { tokensOfRequest } from "../tokens.ts";
import { attempt, optionalParameters, ownerOf, type Target, toolsSent } from "./attempt.ts";
import { LONG_IDS } from "./call-ids.ts";
import { quotable } from "./diagnosis.ts";
import { isOverflow } from "./overflow.ts";
import { type Quirks, refusing } from "./quirks.ts";
import type { Refusal } from "./refusal.ts";
import { isReplayed } from "./transcript.ts";

const MAX_PROBES = 40;
const PROBE_ANSWER_TOKENS = 512;
/** No window is smaller than this. */
const SHORTEST_OVERFLOW = 1000;
const REFUSED = [400, 403, 413, 422, 500, 502];
const MODERATED = /content.?(filter|policy|management|risk)|moderation|flagged|inappropriate/i;
const SYSTEM: Message = { role: "system", content: "You are being tested." };
const HELLO: Message = { role: "user", content: "Say OK." };
const SIMPLEST_TOOL: ToolSpec = {
  name: "ping",
  description: "Does nothing.",
  parameters: { properties: { text: { type: "string" } } },
};

/** A change to the model's quirks, or one of two causes that hold for this request alone. */
export type Cause = Partial<Quirks> | "length" | "images";

/** Ends the search, when a probe meets something other than a yes or a no. */
class Inconclusive extends Error {}

/** The one item that is refused by itself, in a list that is refused. Undefined if only several together are. */
async function culpritIn<Item>(items: Item[], refuses: (some: Item[]) => Promise<boolean>): Promise<Item | undefined> {
  if (items.length <= 1) return items[0];
  const middle = Math.ceil(items.length / 2);
  for (const half of [items.slice(0, middle), items.slice(middle)])
    if (await refuses(half)) return culpritIn(half, refuses);
  return undefined;
}

/** Whether the refusal may be of something in the request. A 500 is where a template fails, and a 502 at a gateway. */
export function mayHaveCause({ status, evidence }: Refusal): boolean {
  return status === 403 ? MODERATED.test(evidence) : REFUSED.includes(status);
}

export async function isolate(refusal: Refusal, request: ModelRequest, target: Target): Promise<Cause | undefined> {
  const { quirks } = target;
  const said = quotable(refusal.message, target.endpoint) || `HTTP ${refusal.status}`;
  const parameters = optionalParameters(request, target);
  const tools = toolsSent(request, quirks);
  const { system, earlier, current } = splitExchanges(request.messages);
  const hello = [...(system.length > 0 ? [SYSTEM] : []), HELLO];
  const size = tokensOfRequest({ messages: request.messages, tools });
  if (parameters.length + tools.length + earlier.length === 0 && current.length <= 1 && size < SHORTEST_OVERFLOW)
    return undefined;

  let probes = 0;
  let lastRefusal: Refusal | undefined;
  const short = {
    messages: hello,
    tools: [],
    maxTokens: request.maxTokens && Math.min(request.maxTokens, PROBE_ANSWER_TOKENS),
  };
  async function refuses(parts: Partial<ModelRequest>, change: Partial<Quirks> = {}): Promise<boolean> {
    if (++probes > MAX_PROBES) throw new Inconclusive();
    const probe = { ...request, onText: request.onText && (() => {}), ...short, ...parts };
    const outcome = await attempt(probe, { ...target, quirks: { ...quirks, ...change } });
    lastRefusal = outcome.kind === "refusal" ? outcome : undefined;
    if (lastRefusal && REFUSED.includes(lastRefusal.status)) return true;
    if (outcome.kind === "completion" || outcome.kind === "blank") return false;
    throw new Inconclusive();
  }
  const refusesWith = (some: string[], offered: ToolSpec[] = []): Promise<boolean> =>
    refuses(
      { maxTokens: request.maxTokens, tools: offered },
      refusing(
        quirks,
        ...parameters.filter((name) => !some.includes(name)),
        ...(some.includes("max_tokens") ? [] : unlimited),
      ),
    );
  /** Chat completions has a second name for the limit, which takes the place of a refused `max_tokens`. */
  const unlimited = parameters.includes("max_tokens") ? ["max_completion_tokens"] : [];
  /** Filler runs fewer tokens to the character than most text, so it is made half as long again. */
  async function refusesLength(tokens: number): Promise<boolean> {
    if (tokens < SHORTEST_OVERFLOW) return false;
    const filler: Message = { role: "user", content: `${"and so on ".repeat(tokens * 0.6)}Say OK.` };
    const isRefused = await refuses({ messages: [...hello.slice(0, -1), filler] });
    // A server that calls the filler too long would have said the same of the request.
    return isRefused && !(lastRefusal && isOverflow(lastRefusal));
  }

  /** Where only two together are refused, one is enough to leave out. Ours come before the owner's in the list. */
  async function blameParameters(refusesThese: (some: string[]) => Promise<boolean>): Promise<Cause> {
    const culprit = await culpritIn(parameters, refusesThese);
    if (culprit) return refusing(quirks, culprit);
    for (const name of parameters)
      if (!(await refusesThese(parameters.filter((other) => other !== name)))) return refusing(quirks, name);
    return refusing(quirks, ...parameters);
  }

  async function inParameters(): Promise<Cause | undefined> {
    if (parameters.length === 0 || !(await refusesWith(parameters))) return undefined;
    return blameParameters(refusesWith);
  }

  async function inTools(): Promise<Cause | undefined> {
    if (tools.length === 0 || !(await refuses({ tools }))) return undefined;
    const dropping = (bad: ToolSpec[], why: string): Cause => ({
      badTools: new Map([...quirks.badTools, ...bad.map(({ name }) => [name, `${why}: ${said}`] as const)]),
    });
    const refusesPlain = (some: ToolSpec[]): Promise<boolean> => refuses({ tools: some }, { schemas: "plain" });
    if (await refusesPlain([SIMPLEST_TOOL])) {
      // Some servers take tools, but not beside a parameter such as `stream`.
      const refusesBeside = (some: string[]): Promise<boolean> => refusesWith(some, [SIMPLEST_TOOL]);
      if (parameters.length === 0 || (await refusesBeside([]))) return dropping(tools, "The model takes no tools");
      return blameParameters(refusesBeside);
    }
    const bad = await culpritIn(tools, (some) => refuses({ tools: some }));
    if (bad)
      return quirks.schemas === "plain" || (await refusesPlain([bad]))
        ? dropping([bad], "The server refused it")
        : { schemas: "plain" };
    if (await refusesLength(tokensOfRequest({ tools }))) return "length";
    let [taken, refused] = [1, tools.length];
    while (refused - taken > 1) {
      const middle = Math.floor((taken + refused) / 2);
      if (await refuses({ tools: tools.slice(0, middle) })) refused = middle;
      else taken = middle;
    }
    return { maxTools: taken };
  }

  async function inMessages(): Promise<Cause | undefined> {
    const whole = { messages: request.messages, tools };
    const hasImages = request.messages.some((each) => each.role === "user" && each.images?.length);
    if (hasImages && !quirks.noImages && !(await refuses(whole, { noImages: true }))) return "images";
    const natives = request.messages.flatMap(
      (each) => (each.role === "assistant" && isReplayed(each, ownerOf(target), quirks) && each.native) || [],
    );
    if (
      natives.length > 0 &&
      !(await refuses({ ...whole, messages: request.messages.map((each) => ({ ...each, native: undefined })) }))
    ) {
      for (const native of natives) quirks.staleReasoning.add(native);
      return {};
    }
    if (!MODERATED.test(refusal.evidence)) {
      const hasCalls = quirks.api === "chat" && request.messages.some(({ role }) => role === "tool");
      for (const form of hasCalls ? [NULL_CONTENT, LONG_IDS] : [])
        if (!quirks.refused.has(form) && !(await refuses(whole, refusing(quirks, form)))) return refusing(quirks, form);
      if (await refusesLength(size)) return "length";
    }
    // The newest message and the system text cannot be left out.
    if (earlier.length === 0 || (await refuses({ messages: [...system, ...current], tools }))) return undefined;
    // With the tools, since some servers refuse any earlier call when none is offered.
    const refusesExchanges = (some: Message[][]): Promise<boolean> =>
      refuses({ messages: [...hello.slice(0, -1), ...some.flat(), HELLO], tools });
    const kept = earlier.filter(([first]) => !quirks.badExchanges.has(first?.content ?? ""));
    const [bad] = ((await refusesExchanges(kept)) && (await culpritIn(kept, refusesExchanges))) || [];
    // With no part refused by itself, it is the sum that is too much.
    if (!bad) return size >= SHORTEST_OVERFLOW && (await refuses(whole)) ? "length" : undefined;
    return { badExchanges: new Set([...quirks.badExchanges, bad.content]) };
  }

  try {
    if (await refusesWith([])) return undefined;
    const isModerated = MODERATED.test(refusal.evidence);
    const cause = (isModerated ? undefined : ((await inParameters()) ?? (await inTools()))) ?? (await inMessages());
    // A server that fails at random would get some innocent part blamed, so the evidence must hold a second time.
    const holds =
      cause &&
      (refusal.status < 500 ||
        (!(await refusesWith([])) &&
          (await refuses({ messages: request.messages, tools, maxTokens: request.maxTokens }))));
    return holds ? cause : undefined;
  } catch (error) {
    if (error instanceof Inconclusive) return undefined;
    throw error;
  }
}
