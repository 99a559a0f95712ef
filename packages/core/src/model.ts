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
}

export interface ToolMessage {
  role: "tool";
  callId: string;
  /** JSON: `{"success": true, …}` or `{"success": false, "error": "…"}`. */
  content: string;
}

export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string /** `data:` URLs. */; images?: string[] }
  | AssistantMessage
  | ToolMessage;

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

export interface ModelRequest extends ModelParameters {
  messages: Message[];
  tools: ToolSpec[];
  signal: AbortSignal;
  /** Asks for streaming. Gets all the visible text so far, which starts over if the request is retried. */
  onText?: (text: string) => void;
}

export interface Completion {
  message: AssistantMessage;
  usage?: { input: number; output: number };
}

export interface Model {
  /** Shown to the admin. Never holds a secret. */
  name: string;
  /**
   * Rejects with a message that a person can act on. A `DidactylError` with the code `context_overflow`
   * makes the loop try again with less text.
   */
  complete(request: ModelRequest): Promise<Completion>;
}
