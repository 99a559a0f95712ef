// One model at one endpoint. It remembers what the server has told and refused, and sends each request accordingly.
import { abortable, codeOf } from "@didactyl/util";
import type { Completion, Message, ModelRequest } from "../model.ts";
import { type Target, toolsSent } from "./attempt.ts";
import { discover, OLLAMA_TOKENS } from "./discovery.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Client, ModelOptions, Patience } from "./options.ts";
import { PATIENT, TIMEOUT_MS } from "./patience.ts";
import { noQuirks, type Quirks } from "./quirks.ts";
import { completeWithRetries } from "./retry.ts";
import { windowTracker } from "./window.ts";
import { resemblesCall } from "./written-calls.ts";

/** On a CPU, a local server can take minutes to load its model and read a prompt. */
const LOCAL_TIMEOUT_MS = 300_000;
/** Servers are upgraded and models reloaded, so what was learned is dropped after this long. */
const MEMORY_MS = 24 * 3_600_000;
/** How soon a server that did not tell its window is asked again, so that a silent one delays few messages. */
const REDISCOVER_MS = 60_000;

const NOT_A_CALL =
  "[From the runtime: that was text, so no tool ran. To use a tool, make a real call to one that is offered. " +
  "If you were only showing an example, give the same answer again.]";
const NOTHING_RAN = "\n\n[No tool ran for the call that is written above.]";

/** Tells the caller what its request went without. */
function reportOmissions(request: ModelRequest, quirks: Quirks, before: Quirks): void {
  const { onOmit } = request;
  if (!onOmit) return;
  const sent = toolsSent(request, quirks);
  for (const { name } of sent.length < request.tools.length ? request.tools.filter((tool) => !sent.includes(tool)) : [])
    onOmit({
      kind: "tool",
      name,
      reason: quirks.badTools.get(name) ?? `The model takes ${quirks.maxTools} tools at most.`,
    });
  for (const name of quirks.refused)
    if (!before.refused.has(name)) onOmit({ kind: "parameter", name, reason: "The server refused it." });
  if (quirks.badExchanges.size > before.badExchanges.size)
    onOmit({ kind: "exchange", name: "", reason: "The server refuses any request that holds it." });
}

export function createClient(endpoint: Endpoint, options: ModelOptions): Client {
  const { clock } = endpoint;
  const model = options.model.trim();
  const isLocal = options.provider && (endpoint.provider === "ollama" || endpoint.provider === "llamacpp");
  const timeoutMs = options.timeoutMs ?? (isLocal ? LOCAL_TIMEOUT_MS : TIMEOUT_MS);
  let known: { target: Target; since: number; discovery?: Promise<void>; askAgainAt?: number } | undefined;

  function knowledge(): NonNullable<typeof known> {
    if (known && Math.abs(clock.now() - known.since) < MEMORY_MS) return known;
    const target = { endpoint, model, timeoutMs, options, quirks: noQuirks(endpoint.api), window: windowTracker() };
    if (options.contextTokens) target.window.state(options.contextTokens, "settings");
    else if (endpoint.api === "ollama") target.window.state(OLLAMA_TOKENS, "server");
    known = { target, since: clock.now() };
    return known;
  }

  /** The target, once its server has been asked about the model. */
  async function discovered(): Promise<Target> {
    const state = knowledge();
    const { target } = state;
    if (state.askAgainAt !== undefined && clock.now() >= state.askAgainAt)
      state.discovery = state.askAgainAt = undefined;
    state.discovery ??= discover(endpoint, model).then((facts) => {
      if (!facts || (endpoint.api === "ollama" && !facts.ollama)) state.askAgainAt = clock.now() + REDISCOVER_MS;
      const { contextTokens: told, prices, ollama } = facts ?? {};
      const { contextTokens: set } = options;
      target.listedPrices = prices;
      if (ollama && !options.api) target.quirks.api = "ollama";
      if (ollama && !ollama.seesImages) target.quirks.noImages = true;
      // Ollama gives a request the window that it asks for, up to what the model was trained with.
      const most = ollama?.trainedTokens;
      if (set && most && most < set) target.window.state(most, "server");
      else if (told && !set && target.window.current()?.source !== "refusal") target.window.state(told, "server");
    });
    await state.discovery;
    return target;
  }

  /** A model that wrote a call as text which cannot be run is asked once more. */
  async function completeInCalls(request: ModelRequest, target: Target, patience: Patience): Promise<Completion> {
    const names = toolsSent(request, target.quirks).map(({ name }) => name);
    const isWritten = ({ message }: Completion): boolean =>
      names.length > 0 && !message.calls && resemblesCall(message.content, names);
    const first = await completeWithRetries(request, target, patience);
    if (!isWritten(first)) return first;
    request.onText?.("");
    const messages: Message[] = [...request.messages, first.message, { role: "user", content: NOT_A_CALL }];
    const second = await completeWithRetries({ ...request, messages }, target, patience).catch((error) => {
      if (codeOf(error) !== "context_overflow") throw error;
      return first;
    });
    const content = second.message.content + (isWritten(second) ? NOTHING_RAN : "");
    return { ...second, message: { ...second.message, content, ...(first.message.foreign && { foreign: true }) } };
  }

  return {
    name: model,
    window: async () => (await discovered()).window.current(),
    async complete(given, patience = PATIENT) {
      const target = endpoint.api === "ollama" ? await abortable(discovered(), given.signal) : knowledge().target;
      let shown = "";
      const show = (text: string): void => {
        if (text !== shown) given.onText?.(text);
        shown = text;
      };
      const request = {
        ...given,
        maxTokens: given.maxTokens ?? options.maxTokens,
        temperature: given.temperature ?? options.temperature,
        onText: given.onText && show,
      };
      const before = { ...target.quirks };
      try {
        const completion = await completeInCalls(request, target, patience);
        show(completion.message.content);
        reportOmissions(request, target.quirks, before);
        return completion;
      } catch (error) {
        // Only an answer proves that another wire format was the right one.
        target.quirks.api = before.api;
        // A server that was down may come back with another model or window.
        if (codeOf(error) === "model_unreachable") known = undefined;
        throw error;
      }
    },
  };
}
