import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { chatCompletionsHandler } from "@didactyl/core/testing";

export interface ModelServer {
  baseUrl: string;
  stop(): void;
}

/** Serves a script as an OpenAI-compatible endpoint on loopback. */
export async function startModel(script: Parameters<typeof chatCompletionsHandler>[0]): Promise<ModelServer> {
  const handle = chatCompletionsHandler(script);
  const server = createServer(async (request, response) => {
    // The daemon can be killed in the middle of a request.
    const body = await text(request).catch(() => "");
    const answer = await handle(new Request(`http://127.0.0.1${request.url}`, { method: "POST", body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    stop: () => server.close().closeAllConnections(),
  };
}
