import { defineTool, type Tool } from "@didactyl/core";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { fitResult } from "./fit.ts";

/** Counted after decompression. */
const MAX_BODY_BYTES = 2 * 1024 * 1024;
const TIMEOUT_MS = 30_000;
const HEADERS = { accept: "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1", "user-agent": "Didactyl" };

/**
 * A tool that reads web pages as text. It reaches whatever `fetcher` does, so on a server give it one that refuses
 * private addresses.
 *
 * @example
 * const agent = createAgent({ signer, transport, tools: [httpFetchTool(fetch)] });
 */
export function httpFetchTool(fetcher: typeof fetch, name = "local_http_fetch"): Tool {
  return defineTool({
    name,
    description: "GET a web page or API as text.",
    input: z.object({ url: z.string().trim() }),
    group: "local",
    core: true,
    effect({ url }) {
      // Throws for a malformed address now, so that the admin is not asked to approve it.
      webAddress(url);
      return { effect: "fetch", reaches: [url] };
    },
    describe: () => ({ summary: "fetch this web page", arguments: { url: "Address" } }),
    reads: ["foreign"],
    resumable: true,
    timeoutMs: TIMEOUT_MS,
    async run({ url }, { signal, maxOutputBytes }) {
      const response = await fetcher(webAddress(url), { headers: HEADERS, signal });
      const { bytes, more } = await readBody(response);
      const type = response.headers.get("content-type")?.slice(0, 100) ?? "";
      const { pageText } = await import("./page-text.ts");
      const page = pageText(bytes, type, response.url);
      const head = {
        ...(!response.ok && { success: false, error: `The server answered with status ${response.status}.` }),
        ...(response.redirected && { url: response.url }),
      };
      if (!page) return { ...head, note: `This is not text (${type || "no type given"}), so it is not shown.` };
      const text = fitResult(page.text, maxOutputBytes - JSON.stringify(head).length);
      const cut = more || page.cut || text.length < page.text.length;
      return { ...head, ...(cut && { note: "This is only the start of the page." }), text };
    },
  });
}

/**
 * Reads an http or https address, with or without its scheme. Throws `bad_url` for anything else, and for one that
 * holds a user name or password.
 *
 * @example
 * webAddress("example.com/news").href; // "https://example.com/news"
 */
export function webAddress(typed: string): URL {
  const full = /^[a-z][\w+-]*:(?!\d)/i.test(typed) ? typed : `https://${typed}`;
  const url = /^https?:\/\/[^/]/i.test(full) && URL.canParse(full) ? new URL(full) : undefined;
  if (url && !url.username && !url.password) return url;
  throw new DidactylError("bad_url", "Use an address of the form https://host/path, with no user name or password.");
}

/** Reads up to `MAX_BODY_BYTES` of the body. `more` says that the rest was dropped. */
async function readBody({ body }: Response): Promise<{ bytes: Uint8Array; more: boolean }> {
  const reader = body?.getReader();
  const bytes = new Uint8Array(MAX_BODY_BYTES);
  for (let size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return { bytes: bytes.subarray(0, size), more: false };
    bytes.set(chunk.subarray(0, MAX_BODY_BYTES - size), size);
    size += chunk.length;
    if (size > MAX_BODY_BYTES) {
      await reader?.cancel();
      return { bytes, more: true };
    }
  }
}
