// OpenAI's chat completions, which nearly every server copies, each a little differently.
import type { Api } from "../api.ts";
import { readAnswer } from "./answer.ts";
import { chatBody } from "./request.ts";
import { chatStream } from "./stream.ts";

export const chat: Api = {
  path: (base) => `${base}/chat/completions`,
  optional: [
    "max_tokens",
    "max_completion_tokens",
    "temperature",
    "seed",
    "reasoning_effort",
    "prompt_cache_key",
    "session_id",
    "cache_control",
    "stream_options",
    "stream",
  ],
  body: chatBody,
  read: readAnswer,
  stream: chatStream,
};
