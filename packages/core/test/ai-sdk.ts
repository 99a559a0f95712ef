import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as compatible3 from "@ai-sdk/openai-compatible";
import * as ai7 from "ai";
import * as ai6 from "ai-6";
import * as compatible2 from "openai-compatible-2";
import { onTestFinished } from "vitest";
import { chatCompletionsHandler } from "../src/testing.ts";

export const SDKS = [
  { version: 7, ai: ai7, provider: compatible3 },
  { version: 6, ai: ai6, provider: compatible2 },
];

/** The SDK's own provider, and a server on loopback that plays `script`. `raw` may answer first, and says so. */
export async function serveProvider({ createOpenAICompatible }, script, raw?) {
  const handle = chatCompletionsHandler(script);
  const bodies = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    bodies.push(JSON.parse(body));
    if (raw?.(response, bodies.length)) return;
    const answer = await handle(new Request(`http://127.0.0.1${request.url}`, { method: "POST", body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  return { bodies, close, model: createOpenAICompatible({ name: "local", baseURL, includeUsage: true })("m") };
}
