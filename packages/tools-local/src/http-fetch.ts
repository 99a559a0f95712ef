import { defineTool, partOf, type Tool } from "@didactyl/core";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { createOpenPages, type Page } from "./open-pages.ts";
import type { PdfReader } from "./pdf-reader.ts";
import { readBody } from "./read-body.ts";

const TIMEOUT_MS = 30_000;
const HEADERS = { accept: "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1", "user-agent": "Didactyl" };
/** Left for a result's other fields. */
const RESERVED_BYTES = 400;
const CUT = "The page is too long to read whole: these parts are only its start.";
const DOWNLOADED_AGAIN = "The page was downloaded for this part, so it may not join up with earlier ones.";
const CLOSED = "That page is not open here. Fetch it with no offset first.";

/**
 * A tool that reads web pages as text, a long one in parts, and with `readPdf` also PDFs. It reaches whatever `fetcher`
 * does, so on a server give it one that refuses private addresses.
 *
 * @example
 * const agent = createAgent({ signer, transport, tools: [httpFetchTool(fetch)] });
 */
export function httpFetchTool(fetcher: typeof fetch, name = "local_http_fetch", readPdf?: PdfReader): Tool {
  const pages = createOpenPages();
  /** Calls that the gate was told reach nobody. They must not download, even if their page has been dropped since. */
  const fromMemory = new WeakSet<object>();

  async function download(url: URL, menus: boolean | undefined, signal: AbortSignal): Promise<Page> {
    const response = await fetcher(url, { headers: HEADERS, signal });
    const { bytes, more, isPdf } = await readBody(response, readPdf !== undefined);
    const type = response.headers.get("content-type")?.slice(0, 100) ?? "";
    const { pageText } = await import("./page-text.ts");
    const pdf = isPdf ? await readPdf?.(bytes, signal) : undefined;
    const page = pdf ? { text: pdf, cut: false } : pageText(bytes, type, response.url, menus);
    const head = {
      ...(!response.ok && { success: false, error: `The server answered with status ${response.status}.` }),
      ...(response.redirected && { url: response.url }),
      ...(!page && { note: `This is not text (${type || "no type given"}), so it is not shown.` }),
    };
    return { head, text: page?.text, isCut: page !== undefined && (more || page.cut) };
  }

  return defineTool({
    name,
    description: `GET a web page${readPdf ? ", PDF" : ""} or API as text.`,
    input: z.object({ url: z.string().trim(), offset: z.int().min(0).optional(), menus: z.boolean().optional() }),
    group: "local",
    core: true,
    effect(input) {
      // Throws for a malformed address now, so that the admin is not asked to approve it.
      const { href } = webAddress(input.url);
      if (!input.offset || !pages.has(href)) return { effect: "fetch", reaches: [input.url] };
      fromMemory.add(input);
      return { effect: "none" };
    },
    describe: () => ({ summary: "fetch this web page", arguments: { url: "Address" } }),
    reads: ["foreign"],
    resumable: true,
    timeoutMs: TIMEOUT_MS,
    async run(input, { signal, maxOutputBytes, conversation = "" }) {
      const { offset = 0, menus } = input;
      const url = webAddress(input.url);
      const open = offset > 0 ? pages.get(conversation, url.href) : undefined;
      if (!open && fromMemory.has(input)) throw new DidactylError("page_closed", CLOSED);
      const page = open ?? (await download(url, menus, signal));
      const { head, text, isCut } = page;
      if (text === undefined) return head;
      if (offset > 0 && offset >= text.length)
        throw new DidactylError("bad_offset", `The page ends at offset ${text.length}.`);
      const { part, next } = partOf(text, offset, maxOutputBytes - RESERVED_BYTES - JSON.stringify(head).length);
      const isInParts = offset > 0 || next !== undefined;
      pages.set(conversation, url.href, isInParts ? page : undefined);
      const note = [isCut && CUT, offset > 0 && !open && DOWNLOADED_AGAIN].filter(Boolean).join(" ");
      return { ...head, ...(note && { note }), next_offset: next, length: next && text.length, text: part };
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
