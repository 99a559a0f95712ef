import { llamacpp } from "../peers/llamacpp.ts";
import { testModelServer } from "./model-server.ts";

testModelServer(llamacpp, {
  provider: "llamacpp",
  chatPath: "/v1/chat/completions",
  overflow: /exceed_context_size_error/,
  // This build logs a grammar that it cannot compile, and then answers 200 without one.
  complaint: /.*(?:error parsing grammar|failed to parse grammar|conversion was incomplete).*/g,
  textOf: ({ choices: [choice] }) => (choice?.delta ?? choice?.message)?.content,
  inputs: (answers) =>
    answers
      .map((chunks) => chunks.at(-1).timings)
      .map(({ cache_n, prompt_n }) => ({ tokens: cache_n + prompt_n, reused: cache_n })),
  // It continues a last message of the assistant's, and parses the whole.
  forceCall(body, name, input) {
    const content = `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(input)}}\n</tool_call>`;
    return { ...body, messages: [...body.messages, { role: "assistant", content }] };
  },
});
