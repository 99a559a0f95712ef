// What set-up and `doctor` find out about a model before anyone relies on it.

import {
  type Message,
  type Model,
  type ModelWindow,
  type Omission,
  runLoop,
  type ToolSpec,
  tokensOfRequest,
} from "@didactyl/core";
import { type ModelFetch, modelCatalog } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import { PAID_MAX_TOKENS } from "../credit/names.ts";
import type { Settings } from "./schema.ts";

/** A server refuses a schema before it reads the prompt, so a slow one that is silent for this long has taken it. */
const SCHEMA_PATIENCE_MS = 8000;
/** The default tools and a short conversation need about this much. */
const SMALL_WINDOW = 4096;
const TICKET: ToolSpec = {
  name: "ticket_number",
  description: "Gives the number of the user's ticket.",
  parameters: { type: "object", properties: {} },
};

export interface TrialOptions {
  /** A started agent, whose tools the model is shown. Without one, the model is only asked for a word. */
  agent?: Pick<Agent, "preview"> & { tools(): ToolSpec[] | Promise<ToolSpec[]> };
  fetch?: ModelFetch;
  /** For one request. By default as in the settings. */
  timeoutMs?: number;
}

export interface Trial {
  /** What the model did with the tool that it was asked to call. */
  call: "used" | "ignored" | "none" | "cut_off" | "not_asked";
  window?: ModelWindow;
  /** The tools that the server refused. */
  dropped: string[];
  /** Whether the requests came with a price, as `budget.daily_usd` needs. */
  isPriced: boolean;
  /** All of this in a few sentences. */
  report: string;
  /** What the owner should do, if the model answers but is not fit for use as it is. */
  remedy?: string;
}

/** The model has to call a tool, among those that a first message offers, and repeat a number that only its result holds. */
async function tryCall(model: Model, tools: ToolSpec[], onOmit: (omission: Omission) => void): Promise<Trial["call"]> {
  const number = String(100 + Math.floor(Math.random() * 900));
  let isCalled = false;
  let isCut = false;
  const end = await runLoop({
    model,
    prompt: [{ role: "user", content: `Call ${TICKET.name}, then tell me the number in digits.` }],
    tools: () => [TICKET, ...tools],
    // None of the agent's own tools runs.
    async dispatch({ name }) {
      isCalled ||= name === TICKET.name;
      return JSON.stringify(
        name === TICKET.name ? { success: true, number } : { success: false, error: `Call ${TICKET.name}.` },
      );
    },
    record(step) {
      isCut ||= step.role === "assistant" && step.cutOff === true;
    },
    maxTurns: 3,
    signal: new AbortController().signal,
    onOmit,
  });
  if (!isCalled) return isCut ? "cut_off" : "none";
  return end.status === "answered" && end.text.includes(number) ? "used" : "ignored";
}

/** Shows the server every schema, in as many requests as its window needs. */
async function trySchemas(model: Model, tools: ToolSpec[], onOmit: (omission: Omission) => void): Promise<void> {
  const room = (await model.window?.())?.room ?? Number.POSITIVE_INFINITY;
  const batches: ToolSpec[][] = [[]];
  for (const tool of tools) {
    const batch = batches.at(-1) ?? [];
    if (tokensOfRequest({ tools: [...batch, tool] }) > room * 0.75 && batch.length > 0) batches.push([tool]);
    else batch.push(tool);
  }
  const messages: Message[] = [{ role: "user", content: "Say OK." }];
  for (const batch of batches) {
    const signal = AbortSignal.timeout(SCHEMA_PATIENCE_MS);
    // The model has answered already. A failure now, such as an overflow that teaches the window, does not undo that.
    await model.complete({ messages, tools: batch, signal, onOmit }).catch(() => {});
  }
}

function reportOf(name: string, { call, window, dropped }: Omit<Trial, "report">): Pick<Trial, "report" | "remedy"> {
  const another = "Choose a model that supports tool calls.";
  const [did, callRemedy] = {
    used: ["called a tool and used its result"],
    not_asked: ["answered. Tools are off, so none was offered"],
    ignored: ["called the tool, but ignored its result", another],
    none: ["answered, but did not call the tool", another],
    cut_off: ["ran out of tokens before it called the tool", "Raise llm.max_tokens."],
  }[call];
  const size = window
    ? `Its window is ${window.tokens.toLocaleString("en")} tokens.`
    : "Its server does not tell its window, which will be learned if a request is too long.";
  const refused =
    dropped.length > 0 && call !== "none" ? ` The server refuses these tools: ${dropped.join(", ")}.` : "";
  const isSmall = window && window.tokens < SMALL_WINDOW;
  const remedy =
    callRemedy ??
    (isSmall
      ? `Give it a window of at least ${SMALL_WINDOW.toLocaleString("en")} tokens.`
      : refused
        ? "Choose another model if you need them."
        : undefined);
  return { report: `${name} ${did}. ${size}${refused}`, remedy };
}

/**
 * Has the default model make a real tool call beside the agent's real schemas, and finds its window.
 * Rejects with what a person can do, if the model does not answer at all.
 *
 * @example
 * const { report, remedy } = await trialModel({ provider: "ollama", model: "qwen3" }, { agent });
 */
export async function trialModel(llm: Settings["llm"], { agent, fetch, timeoutMs }: TrialOptions = {}): Promise<Trial> {
  const timeout_seconds = timeoutMs ? timeoutMs / 1000 : llm?.timeout_seconds;
  if (llm?.pay && !llm.api_key)
    throw new DidactylError("out_of_credit", "No credit has been bought yet. The agent buys it for its first message.");
  const found = modelCatalog(
    { ...(llm?.pay && { max_tokens: PAID_MAX_TOKENS }), ...llm, timeout_seconds },
    { fetch },
  ).default;
  if (!found) throw new DidactylError("no_model", "Give both a model and the address of its provider.");
  let isPriced = false;
  const onUsage = ({ usd }: { usd?: number }): void => {
    isPriced ||= usd !== undefined;
  };
  const model: Model = { ...found, complete: (request) => found.complete({ ...request, onUsage }) };
  const dropped = new Set<string>();
  const onOmit = ({ kind, name }: Omission): void =>
    void (kind === "tool" && name !== TICKET.name && dropped.add(name));

  await model.window?.();
  const first = (await agent?.preview("Hello"))?.tools ?? [];
  let call: Trial["call"] = "not_asked";
  if (agent && first.length > 0) {
    call = await tryCall(model, first, onOmit);
    const rest = (await agent.tools()).filter(({ name }) => !first.some((tool) => tool.name === name));
    if (rest.length > 0)
      await trySchemas(
        model,
        rest.map(({ name, description, parameters }) => ({ name, description, parameters })),
        onOmit,
      );
  } else
    await model.complete({
      messages: [{ role: "user", content: "Say OK." }],
      tools: [],
      signal: new AbortController().signal,
    });
  const facts = { call, window: await model.window?.(), dropped: [...dropped], isPriced };
  return { ...facts, ...reportOf(model.name, facts) };
}
