import { DidactylError, messageOf, parseJson } from "@didactyl/util";
import type { Host } from "../host.ts";

export interface JsonRequest {
  url: URL;
  accept: string;
  maxBytes: number;
  /** Leave it out for an address that the model chose: the gate saw only that host. */
  followsRedirects?: boolean;
}

/**
 * Gets a JSON document of bounded size, or undefined if the body is not one.
 *
 * @example
 * const json = await fetchJson(host, { url, accept: "application/json", maxBytes: 100_000 }, call);
 */
export async function fetchJson(
  host: Pick<Host, "fetch">,
  { url, accept, maxBytes, followsRedirects }: JsonRequest,
  call: { signal: AbortSignal },
): Promise<unknown> {
  const failed = (why: string): DidactylError => new DidactylError("fetch_failed", `${url.host} ${why}.`);
  const response = await host
    .fetch(url.href, {
      headers: { accept },
      redirect: followsRedirects ? "follow" : "manual",
      credentials: "omit",
      signal: call.signal,
    })
    .catch((error: unknown) => {
      throw failed(`could not be reached (${messageOf(error)})`);
    });
  if (!response.ok || (response.redirected && !followsRedirects)) {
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
