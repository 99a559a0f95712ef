import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { readBody } from "./body.ts";
import { serveHttp } from "./server.ts";

const token = "0123456789abcdef";
const authorization = `Bearer ${token}`;

async function serve() {
  const echo = async (request, response) => void response.end(await readBody(request, 10));
  const { port, close } = await serveHttp({
    host: "127.0.0.1",
    port: 0,
    token,
    publicUrl: "https://agent.test/base",
    routes: [
      { method: "POST", path: /^\/open$/, handle: echo },
      { method: "POST", path: /^\/guarded$/, needsToken: true, handle: echo },
    ],
    upgrade: (_, socket) => socket.end("HTTP/1.1 200 OK\r\n\r\n"),
    onError: (error) => expect.unreachable(String(error)),
  });
  onTestFinished(close);
  async function post(path, headers, body) {
    const sent = request({ host: "127.0.0.1", port, path, method: "POST", headers, agent: false }).end(body);
    const [response] = await once(sent, "response");
    return { status: response.statusCode, body: await text(response) };
  }
  return { port, post };
}

it.each([{}, { connection: "upgrade", upgrade: "websocket" }])("answers only to its own names (%j)", async (base) => {
  const { port, post } = await serve();
  const status = async (headers) => (await post("/guarded", { ...base, authorization, ...headers })).status;
  for (const host of [`LocalHost:${port}`, `[::1]:${port}`, "agent.test", "agent.test:443"])
    expect(await status({ host }), host).toBe(200);
  for (const origin of [`http://localhost:${port}`, "https://agent.test"]) expect(await status({ origin })).toBe(200);
  for (const host of [`other.test:${port}`, "localhost", "localhost:1", `a@localhost:${port}`, "agent.test:80"])
    expect(await status({ host }), host).toBe(403);
  for (const origin of ["null", "", "https://other.test", "http://localhost:1", "http://agent.test"])
    expect(await status({ origin }), origin).toBe(403);
});

it("wants the token on a guarded route", async () => {
  const { post } = await serve();
  for (const given of ["", "Bearer", token, `${authorization}0`, authorization.slice(0, -1), `Basic ${token}`])
    expect((await post("/guarded", { authorization: given })).status, given).toBe(401);
  expect((await post(`/guarded?token=${token}`)).status).toBe(401);
  expect(await post("/guarded", { authorization: `bearer  ${token}` }, "hi")).toEqual({ status: 200, body: "hi" });
});

it.each([{}, { "transfer-encoding": "chunked" }])("bounds a body (%j)", async (headers) => {
  const { post } = await serve();
  expect((await post("/open", headers, "x".repeat(10))).status).toBe(200);
  expect(await post("/open", headers, "x".repeat(11))).toEqual({ status: 413, body: expect.stringContaining("10") });
});
