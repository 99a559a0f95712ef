import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import type { ModelFetch } from "@didactyl/core/models";

const MAX_REDIRECTS = 5;
const OWN_HEADERS = { "user-agent": "didactyl", "content-type": "application/json" };

/**
 * Reaches model servers. Node's own `fetch` gives up after five silent minutes whatever the configured timeout, and a
 * slow local model needs longer. It also costs a fifth of the CPU time of a message.
 */
export const modelFetch: ModelFetch = async (first, { method, headers: given, body, signal }) => {
  let headers: Record<string, string> = { ...OWN_HEADERS, ...Object.fromEntries(given) };
  for (let url = new URL(first), redirects = 0; ; redirects++) {
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, { method, headers });
    let response: IncomingMessage | undefined;
    // Reading a response that has wholly arrived to its end keeps the connection for the next request.
    const cancel = async (): Promise<void> =>
      void (await (response?.complete ? response.toArray() : request.destroy()));
    signal.addEventListener("abort", () => cancel().catch(() => {}));
    response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.on("response", resolve).on("error", reject).end(body);
    });
    const { statusCode: status = 0, headers: answered } = response;
    if (!answered.location || status < 300 || status > 399 || redirects === MAX_REDIRECTS) {
      const pieces = response[Symbol.asyncIterator]();
      const get = (name: string): string | null => answered[name]?.toString() ?? null;
      return {
        ok: status < 300,
        status,
        headers: { get },
        body: { getReader: () => ({ read: () => pieces.next(), cancel }) },
      };
    }
    const next = new URL(answered.location, url);
    // Any header may hold a key, which is for its own server only.
    if (next.origin !== url.origin) headers = OWN_HEADERS;
    url = next;
  }
};
