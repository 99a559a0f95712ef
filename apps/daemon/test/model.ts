import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const API_KEY = "sk-test-0123456789abcdef";

const MODELS = ["scripted", "larger"].map((id) => ({ id, context_length: 200_000 }));

/** A message without the `<context>` block that the agent puts ahead of it. */
export const typed = (content) =>
  typeof content === "string" ? content.replace(/^<context>.*?<\/context>\s*/s, "") : content;

/** The message with which a model calls one tool. */
export function calling(name, input = {}) {
  return { tool_calls: [{ id: "call_1", type: "function", function: { name, arguments: JSON.stringify(input) } }] };
}

/** A model on loopback. `reply` gets the last message and the request, and gives a message, or an HTTP status to fail with. */
export async function serveModel(reply, { cors = false } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (cors) {
      response.setHeader("access-control-allow-origin", "*");
      response.setHeader("access-control-allow-headers", request.headers["access-control-request-headers"] ?? "*");
      if (request.method === "OPTIONS") return response.writeHead(204).end();
    }
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: MODELS }));
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const body = await json(request);
    requests.push(body);
    const last = body.messages.at(-1);
    const message = await reply({ ...last, content: typed(last.content) }, body, request.headers);
    response.writeHead(typeof message === "number" ? message : 200, { "content-type": "application/json" });
    const choices = [{ finish_reason: "stop", message: { role: "assistant", ...message } }];
    response.end(
      JSON.stringify(
        typeof message === "number" ? { error: { message: `Bad key ${API_KEY}` } } : { choices, usage: message.usage },
      ),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  return { port, requests, llm: { base_url: `http://127.0.0.1:${port}/v1`, model: "scripted", api_key: API_KEY } };
}
