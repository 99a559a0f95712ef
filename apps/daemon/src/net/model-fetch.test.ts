import { once } from "node:events";
import { createServer } from "node:http";
import { connectModel } from "@didactyl/core/models";
import { expect, onTestFinished, test } from "vitest";
import { modelFetch } from "./model-fetch.ts";

const ANSWER = JSON.stringify({ choices: [{ message: { content: "Grüße" }, finish_reason: "stop" }] });

async function serve(handle) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({
      ...request.headers,
      port: request.socket.remotePort,
      body: Buffer.concat(await request.toArray()).toString(),
    });
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}

function ask(url, signal = new AbortController().signal) {
  const model = connectModel({ baseUrl: `${url}/v1`, model: "m", apiKey: "the-key", api: "chat", fetch: modelFetch });
  return model.complete({ messages: [{ role: "user", content: "Hé" }], tools: [], signal });
}

test("a redirect keeps the request, and the key only within one server", async () => {
  const last = await serve((_, response) => response.end(ANSWER));
  const first = await serve(({ url }, response) =>
    response.writeHead(308, { location: url === "/moved" ? last.url : "/moved" }).end(),
  );
  expect((await ask(first.url)).message.content).toBe("Grüße");
  expect(first.seen.at(-1).authorization).toBe("Bearer the-key");
  expect(last.seen.at(-1).authorization).toBeUndefined();
  expect(last.seen.at(-1).body).toContain("Hé");
});

test("endless redirects and refusals are errors", async () => {
  const loop = await serve((_, response) => response.writeHead(307, { location: "/again" }).end());
  await expect(ask(loop.url)).rejects.toThrow("307");
  const locked = await serve((_, response) => response.writeHead(401).end('{"error":{"message":"No."}}'));
  await expect(ask(locked.url)).rejects.toMatchObject({ code: "invalid_api_key" });
});

test("an abort closes the connection", async () => {
  const controller = new AbortController();
  let closed = null;
  const { url } = await serve((_, response) => {
    closed = once(response, "close");
    response.write("data: ", () => controller.abort(new Error("Enough.")));
  });
  await expect(ask(url, controller.signal)).rejects.toThrow("Enough.");
  await closed;
});

test.each([ANSWER, 'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\ndata: [DONE]\n\n'])(
  "one connection serves the next request too, after %s",
  async (body) => {
    const { url, seen } = await serve((_, response) => response.end(body));
    await ask(url);
    await new Promise(setImmediate);
    await ask(url);
    expect(new Set(seen.map(({ port }) => port)).size).toBe(1);
  },
);
