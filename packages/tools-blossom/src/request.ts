import type { Host } from "@didactyl/nostr";
import { codeOf, DidactylError, parseJson, timerSlot } from "@didactyl/util";
import { authorize, type Scope } from "./auth.ts";
import { type Bytes, tooLarge } from "./content.ts";

const IDLE_TIMEOUT_MS = 20_000;
/**
 * `fetch` reports no progress on an upload, so one is given the time that it would take at 100 kB/s, up to this limit.
 */
const MAX_UPLOAD_MS = 14 * 60_000;
const SLOWEST_BYTES_PER_MS = 100;
const MAX_JSON_BYTES = 4_000_000;

/**
 * Our own words for each refusal. The server's are dropped, so that a failed call does not count as reading foreign
 * text.
 */
const STATUS_MESSAGES: Record<number, string> = {
  401: "It does not accept our authorization",
  402: "It wants payment",
  403: "It does not allow this",
  404: "It is not there",
  413: "The file is too large for it",
  415: "It does not take this type of file",
  429: "It is limiting our requests",
};

export interface HttpRequest {
  url: string;
  method: "GET" | "HEAD" | "PUT" | "DELETE";
  headers?: Record<string, string>;
  body?: Bytes;
  /** What to authorize. A write always carries a token. A read carries one only after the server has answered 401. */
  scope?: Scope;
  /** The largest body to accept. If it is left out, the body is not read. */
  maxBytes?: number;
  /** Decides from the headers whether to read the body. */
  wants?(headers: Headers): boolean;
}

export interface Answer {
  headers: Headers;
  bytes: Bytes;
}

async function bodyOf(response: Response, maxBytes: number, onProgress: () => void): Promise<Bytes> {
  if (Number(response.headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
  const reader = response.body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    size += part.value.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    chunks.push(part.value);
    onProgress();
  }
  const bytes = new Uint8Array(size);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

async function attempt(host: Host, options: HttpRequest, signal: AbortSignal, authorization?: string): Promise<Answer> {
  const { url, method, body, maxBytes } = options;
  const controller = new AbortController();
  const timeout = timerSlot(host.clock);
  const allow = (ms: number): void => timeout.set(ms, () => controller.abort());
  allow(Math.min(IDLE_TIMEOUT_MS + (body?.length ?? 0) / SLOWEST_BYTES_PER_MS, MAX_UPLOAD_MS));
  try {
    const response = await host.fetch(url, {
      method,
      body,
      signal: AbortSignal.any([signal, controller.signal]),
      headers: { ...options.headers, ...(authorization && { authorization }) },
      // A file or a deletion goes only to the server that was named.
      redirect: isWrite(options) ? "manual" : "follow",
    });
    const { ok, status, headers } = response;
    if (!ok) throw new DidactylError(`http_${status}`, `${STATUS_MESSAGES[status] ?? "It refused"} (HTTP ${status}).`);
    const isWanted = maxBytes !== undefined && (options.wants?.(headers) ?? true);
    const bytes = isWanted ? await bodyOf(response, maxBytes, () => allow(IDLE_TIMEOUT_MS)) : new Uint8Array();
    return { headers, bytes };
  } catch (error) {
    signal.throwIfAborted();
    if (controller.signal.aborted) throw new DidactylError("silent", "It stopped answering.");
    // Errors can hold foreign text: a network error may quote a certificate, and the error for a private address may
    // quote the target of a redirect. Both are replaced.
    if (!(error instanceof DidactylError)) throw new DidactylError("unreachable", "It could not be reached.");
    if (error.code !== "private_address" || error.message.startsWith(`${new URL(url).host} `)) throw error;
    throw new DidactylError(error.code, "It leads to a private address.");
  } finally {
    timeout.clear();
    // Drops whatever was left unread.
    controller.abort();
  }
}

const isWrite = ({ method, scope }: HttpRequest): boolean =>
  method === "PUT" || method === "DELETE" || scope?.verb === "upload";

/** One request through `host.fetch`. What it throws holds no text from the server. */
export async function request(host: Host, options: HttpRequest, signal: AbortSignal): Promise<Answer> {
  const { scope } = options;
  if (!scope) return attempt(host, options, signal);
  if (!isWrite(options)) {
    try {
      return await attempt(host, options, signal);
    } catch (error) {
      if (codeOf(error) !== "http_401") throw error;
    }
  }
  return attempt(host, options, signal, await authorize(host, new URL(options.url), scope, signal));
}

export async function requestJson(host: Host, options: HttpRequest, signal: AbortSignal): Promise<unknown> {
  const { bytes } = await request(host, { ...options, maxBytes: MAX_JSON_BYTES }, signal);
  return parseJson(new TextDecoder().decode(bytes));
}
