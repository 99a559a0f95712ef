import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Exchange {
  path: string;
  /** The body as the client sent it. */
  sent: string;
  /** 0 until the peer answers. */
  status: number;
  answer: string;
}

export interface Recorder {
  url: string;
  exchanges: Exchange[];
  /** Changes the body of the next request to that path, and of no other. */
  amendNext(path: string, change: (body: string) => string): void;
  stop(): void;
}

/** A proxy on loopback that keeps what passes. It never changes an answer. */
export async function record(target: string): Promise<Recorder> {
  const exchanges: Exchange[] = [];
  const changes = new Map<string, (body: string) => string>();
  const server = createServer(async (request, response) => {
    const { method, url: path = "/" } = request;
    const exchange = { path, sent: await text(request), status: 0, answer: "" };
    exchanges.push(exchange);
    const body = changes.get(path)?.(exchange.sent) ?? exchange.sent;
    changes.delete(path);
    const { "transfer-encoding": _, ...kept } = request.headers;
    const headers = { ...kept, "content-length": Buffer.byteLength(body) };
    const onward = forward(target + path, { method, headers, agent: false }, (answer) => {
      exchange.status = answer.statusCode ?? 502;
      response.writeHead(exchange.status, answer.headers);
      answer.setEncoding("utf8").on("data", (data) => (exchange.answer += data));
      answer.on("error", () => response.destroy()).pipe(response);
    });
    onward.on("error", () => response.destroy()).end(body);
    response.on("close", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    exchanges,
    amendNext: (path, change) => void changes.set(path, change),
    stop: () => server.close().closeAllConnections(),
  };
}
