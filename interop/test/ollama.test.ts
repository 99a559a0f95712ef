import { ollama } from "../peers/ollama.ts";
import { testModelServer } from "./model-server.ts";

testModelServer(ollama, {
  provider: "ollama",
  chatPath: "/api/chat",
  overflow: /the input length exceeds the context length/,
  complaint: /.*truncating input.*/g,
  textOf: ({ message }) => message.content,
  // Its answers count reused tokens as evaluated.
  inputs: (_, log) =>
    [...log.matchAll(/"loading cache slot".* prompt=(\d+) used=(\d+)/g)].map(([, tokens, reused]) => ({
      tokens: Number(tokens),
      reused: Number(reused),
    })),
  // The template's calls are bare JSON, so what `format` allows is parsed as one.
  forceCall: (body, name, input) => ({ ...body, format: { const: { name, arguments: input } } }),
});
