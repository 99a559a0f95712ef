import type { Host } from "@didactyl/nostr";
import { DidactylError, parseJson } from "@didactyl/util";
import { authorize, type Grant } from "./auth.ts";
import { type Bytes, tooLarge } from "./content.ts";

const PATIENCE_MS = 20_000;
/** An upload shows no progress, so it gets the time that it would take at 100 kB/s, up to this. */
const MAX_UPLOAD_MS = 14 * 60_000;
const SLOWEST_BYTES_PER_MS = 100;
const MAX_JSON_BYTES = 4_000_000;

/** Our own words for a refusal. A server's words are withheld, so that a failed call reads nothing foreign. */
const MEANINGS: Record<number, string> = {
  401: "It does not accept our authorization",
  402: "It wants payment",
  403: "It does not allow this",
  404: "It is not there",
  413: "The file is too large for it",
  415: "It does not take this type of file",
  429: "It is limiting our requests",
};

export interface Ask {
  url: string;
  method: "GET" | "HEAD" | "PUT" | "DELETE";
  headers?: Record<string, string>;
  body?: Bytes;
  /** Signed at once for a write, and for a read only if the server asks. */
  grant?: Grant;
  /** How much of the answer to take. Without it the body is not read. */
  maxBytes?: number;
  /** A further reason to read the body or leave it. */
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

async function attempt(host: Host, ask: Ask, authorization: string | undefined, signal: AbortSignal): Promise<Answer> {
  const { url, method, body, maxBytes } = ask;
  const ending = new AbortController();
  let cancel = (): void => {};
  function allow(ms: number): void {
    cancel();
    cancel = host.clock.after(ms, () => ending.abort());
  }
  allow(Math.min(PATIENCE_MS + (body?.length ?? 0) / SLOWEST_BYTES_PER_MS, MAX_UPLOAD_MS));
  try {
    const response = await host.fetch(url, {
      ...{ method, body, signal: AbortSignal.any([signal, ending.signal]) },
      headers: { ...ask.headers, ...(authorization && { authorization }) },
      // A file or a deletion goes only to the server that was named.
      redirect: isWrite(ask) ? "manual" : "follow",
    });
    const { ok, status, headers } = response;
    if (!ok) throw new DidactylError(`http_${status}`, `${MEANINGS[status] ?? "It refused"} (HTTP ${status}).`);
    const isWanted = maxBytes !== undefined && (ask.wants?.(headers) ?? true);
    return { headers, bytes: isWanted ? await bodyOf(response, maxBytes, () => allow(PATIENCE_MS)) : new Uint8Array() };
  } catch (error) {
    signal.throwIfAborted();
    if (ending.signal.aborted) throw new DidactylError("silent", "It stopped answering.");
    // The network's own errors can quote a certificate, and the guard's the target of a redirect.
    if (!(error instanceof DidactylError)) throw new DidactylError("unreachable", "It could not be reached.");
    if (error.code !== "private_address" || error.message.startsWith(`${new URL(url).host} `)) throw error;
    throw new DidactylError(error.code, "It leads to a private address.");
  } finally {
    cancel();
    // Drops whatever was left unread.
    ending.abort();
  }
}

const isWrite = ({ method }: Ask): boolean => method === "PUT" || method === "DELETE";

export const hasCode = (error: unknown, code: string): boolean => error instanceof DidactylError && error.code === code;

/** One request through `host.fetch`. What it throws holds no text from the server. */
export async function request(host: Host, ask: Ask, signal: AbortSignal): Promise<Answer> {
  const { grant } = ask;
  if (!grant) return attempt(host, ask, undefined, signal);
  if (!isWrite(ask)) {
    try {
      return await attempt(host, ask, undefined, signal);
    } catch (error) {
      if (!hasCode(error, "http_401")) throw error;
    }
  }
  return attempt(host, ask, await authorize(host, new URL(ask.url), grant, signal), signal);
}

export async function requestJson(host: Host, ask: Ask, signal: AbortSignal): Promise<unknown> {
  const { bytes } = await request(host, { ...ask, maxBytes: MAX_JSON_BYTES }, signal);
  return parseJson(new TextDecoder().decode(bytes));
}
