export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, so not always valid JSON. */
  arguments: string;
  /** The provider's own fields on this call. See `AssistantMessage.native`. */
  native?: Record<string, unknown>;
}

export interface AssistantMessage {
  role: "assistant";
  content: string;
  calls?: ToolCall[];
  /** The provider's own fields (reasoning, signatures). They go back unchanged to `provider`, and to no other. */
  native?: { provider: string; fields: Record<string, unknown> };
  /** The completion hit its token limit, so its calls must not run. */
  cutOff?: boolean;
  /** The model read the web by itself, so others' text may have shaped this message. */
  foreign?: boolean;
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  /** JSON: `{"success": true, …}` or `{"success": false, "error": "…"}`. */
  content: string;
  /** Whether the call did its work, so that nobody has to read that out of `content`. */
  success?: boolean;
  /** The id under which the runtime keeps the whole of a long result. It is not sent to the model. */
  kept?: string;
  /** Set if `content` is only a part of that result, or a stub for it. */
  shown?: "part" | "stub";
}

export interface UserMessage {
  role: "user";
  content: string;
  /** `data:` URLs. */
  images?: string[];
  /** This exchange stands for many earlier ones, so it is the last to go when a request must shrink. */
  summary?: boolean;
}

export type Message = { role: "system"; content: string } | UserMessage | AssistantMessage | ToolMessage;

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type object. */
  parameters: Record<string, unknown>;
}

export interface ModelParameters {
  maxTokens?: number;
  temperature?: number;
  seed?: number;
}

/** What one request cost. */
export interface Usage {
  /** All the input tokens, cached ones included. */
  input: number;
  output: number;
  /** The input tokens that the provider read from its cache. */
  cached?: number;
  /** Dollars, where the price is known. */
  usd?: number;
}

/** Something that was left out of a request, because the model would not take it. */
export interface Omission {
  kind: "tool" | "parameter" | "exchange";
  /** The tool's or the parameter's name. Empty for an exchange. */
  name: string;
  /** A sentence for people. */
  reason: string;
  /** It was left out of this request only, for want of room. */
  isTemporary?: boolean;
}

export interface ModelRequest extends ModelParameters {
  messages: Message[];
  tools: ToolSpec[];
  signal: AbortSignal;
  /** The same for all the requests of one thread, so that a provider sends them to the same cache. */
  cacheKey?: string;
  /** Asks for streaming. Gets all the visible text so far, which starts over if the request is retried. */
  onText?: (text: string) => void;
  /** Hears of each attempt that a provider may bill, also a blank, stopped, cut or timed-out one. */
  onUsage?: (usage: Usage) => void;
  onOmit?: (omission: Omission) => void;
}

export interface Completion {
  message: AssistantMessage;
  usage?: Usage;
}

/** How much a model can hold. */
export interface ModelWindow {
  /** Input and answer together, in the model's own tokens. */
  tokens: number;
  /** How it is known: from the settings, from the server, or from a request that was refused as too long. */
  source: "settings" | "server" | "refusal";
  /** The input that fits with space left for an answer, as `estimateTokens` counts it. */
  room: number;
}

export interface Model {
  /** Shown to the admin. Never holds a secret. */
  name: string;
  /**
   * Rejects with a message that a person can act on. A `DidactylError` with the code `context_overflow`
   * makes the loop try again with less text.
   */
  complete(request: ModelRequest): Promise<Completion>;
  /** Texts to keep out of results, answers and events, such as its API key. */
  readonly secrets?: string[];
  /** Gives undefined while the window is unknown. The first call may ask the server. Never rejects. */
  window?(): Promise<ModelWindow | undefined>;
}
