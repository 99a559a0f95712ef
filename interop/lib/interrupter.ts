import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Interrupter {
  url: string;
  /**
   * Calls `interrupt` in place of one step. A request that changes something has two: reaching the peer, and its
   * answer coming back. The first step from now is 0.
   */
  at(step: number, interrupt: () => unknown): void;
  /** False, and calls the interruption off, if that step has not come. */
  hasStruck(): boolean;
  stop(): void;
}

/** A proxy on loopback for a JSON API. */
export async function interrupter(target: string): Promise<Interrupter> {
  let planned: { left: number; interrupt(): unknown } | undefined;
  function strikes(): boolean {
    if (!planned || planned.left-- > 0) return false;
    planned.interrupt();
    planned = undefined;
    return true;
  }
  const server = createServer(async (request, response) => {
    const { method, url = "/" } = request;
    const body = (await text(request).catch(() => "")) || undefined;
    const isStep = method === "POST" && !/(checkstate|restore|completions)$/.test(url);
    if (isStep && strikes()) return response.destroy();
    const { authorization } = request.headers;
    const headers = { "content-type": "application/json", ...(authorization && { authorization }) };
    const answer = await fetch(target + url, { method, headers, body }).catch(() => undefined);
    if (!answer || (isStep && strikes())) return response.destroy();
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") ?? "" });
    return response.end(await answer.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    at(left, interrupt) {
      planned = { left, interrupt };
    },
    hasStruck() {
      const wasReached = planned === undefined;
      planned = undefined;
      return wasReached;
    },
    stop: () => server.close().closeAllConnections(),
  };
}
