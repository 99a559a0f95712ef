import type { CallContext } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError, messageOf, parseJson } from "@didactyl/util";

/** The time limit of a tool that fetches one document. */
export const FETCH_TIMEOUT_MS = 10_000;

export interface JsonRequest {
  url: URL;
  accept: string;
  maxBytes: number;
}

/** Gets a JSON document, or undefined if the body is not one. Follows no redirect: the gate saw only this host. */
export async function fetchJson(
  host: Host,
  { url, accept, maxBytes }: JsonRequest,
  call: CallContext,
): Promise<unknown> {
  const failed = (why: string): DidactylError => new DidactylError("fetch_failed", `${url.host} ${why}.`);
  const response = await host
    .fetch(url.href, { headers: { accept }, redirect: "manual", credentials: "omit", signal: call.signal })
    .catch((error: unknown) => {
      throw failed(`could not be reached (${messageOf(error)})`);
    });
  if (!response.ok || response.redirected) {
    await response.body?.cancel();
    const moved = response.redirected || response.status < 400;
    throw failed(moved ? "answered with a redirect, which is not followed" : `answered HTTP ${response.status}`);
  }
  let room = maxBytes;
  const capped = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      room -= chunk.length;
      if (room < 0) throw failed(`sent over ${maxBytes} bytes`);
      controller.enqueue(chunk);
    },
  });
  const body = response.body?.pipeThrough(capped, { signal: call.signal });
  // Browsers replace a stream's error with one of their own.
  const text = await new Response(body).text().catch(() => {
    throw failed(room < 0 ? `sent over ${maxBytes} bytes` : "broke off its answer");
  });
  return parseJson(text);
}
