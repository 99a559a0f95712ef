import type { Api, ApiName } from "./api.ts";
import { chat } from "./chat/chat.ts";
import { messages } from "./messages.ts";
import { ollama } from "./ollama.ts";
import { responses } from "./responses.ts";

export const APIS: Record<ApiName, Api> = { chat, responses, messages, ollama };
