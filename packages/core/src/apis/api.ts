// The port of a wire format. An adapter turns a request into a body, and a body or a stream into an answer. Routing,
// retries, HTTP, windows and learning from refusals are in `models/`, and are the same for all.

import type { Fields } from "@didactyl/util";
import type { AssistantMessage, ModelParameters, ToolCall, ToolMessage, ToolSpec, UserMessage } from "../model.ts";
import type { ProviderName } from "../models/providers.ts";

export const API_NAMES = ["chat", "responses", "messages", "ollama"] as const;
export type ApiName = (typeof API_NAMES)[number];

/**
 * A message that any server will take: ids are unique, arguments are a JSON object, and each result follows its
 * call. `native` is there only if this very model wrote it.
 */
export type ApiMessage =
  | { role: "system"; content: string }
  | Omit<UserMessage, "summary">
  | (Pick<AssistantMessage, "role" | "content"> & { calls: ToolCall[]; native?: Fields })
  | (ToolMessage & { name: string });

export interface ApiRequest extends ModelParameters {
  model: string;
  provider?: ProviderName;
  messages: ApiMessage[];
  tools: ToolSpec[];
  stream: boolean;
  reasoningEffort?: string;
  cacheKey?: string;
  /** The model's window, if known. */
  contextTokens?: number;
  /** Names that the server has refused. Top-level fields of the body are taken out for the adapter. */
  refused: ReadonlySet<string>;
}

export interface ApiUsage {
  /** Cached tokens included. */
  input: number;
  output: number;
  cached?: number;
  /** Input tokens that were written to the cache, which costs extra. */
  cacheWritten?: number;
  usd?: number;
}

export interface Answer {
  /** As the model wrote it, so it may hold reasoning. */
  text: string;
  /** An id may be blank or repeated. */
  calls: ToolCall[];
  /** Reasoning and the like, to be sent back with this message. */
  native?: Fields;
  cutOff?: boolean;
  /** The provider's filter stopped the answer. */
  filtered?: boolean;
  /** The server shows that it searched or fetched. */
  readWeb?: boolean;
  usage?: ApiUsage;
}

export interface StreamReader {
  /** Takes one event. False if that is not one of this format. */
  add(event: unknown): boolean;
  /** The text so far. */
  text(): string;
  /** Whether the server has said that the answer is complete. */
  isComplete(): boolean;
  answer(): Answer;
}

export interface Api {
  /** Where requests go, given a base such as `https://host/v1`. */
  path(basePath: string): string;
  headers?(apiKey: string): Record<string, string>;
  body(request: ApiRequest): Fields;
  /** What a request can do without, if the server refuses it. */
  optional: string[];
  /** Undefined if the body is not an answer in this format. */
  read(json: unknown): Answer | undefined;
  stream(): StreamReader;
}
