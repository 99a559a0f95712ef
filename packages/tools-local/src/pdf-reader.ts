import { abortable, type Clock, DidactylError, keyedQueue, startOf, systemClock } from "@didactyl/util";

export const MAX_PDF_BYTES = 25_000_000;
export const MAX_PDF_PAGES = 500;
export const MAX_PDF_CHARACTERS = 2_000_000;
const MAX_SECONDS = 30;
/** A long PDF is read in parts, and is parsed only for the first. */
const TEXTS_KEPT = 4;

/**
 * What `parsePdf` gives. A page that is damaged is null, and `count` includes the pages past the limits. `lacksMaps` says
 * that text is missing, as its font needs one of Adobe's character maps.
 */
export type ParsedPdf =
  { pages: (string | null)[]; count: number; lacksMaps?: boolean } | { fault: "encrypted" | "broken" };

/** Gives a PDF's text. Rejects with the reason if it is a scan, encrypted, broken or past a limit. */
export type PdfReader = (bytes: Uint8Array, signal: AbortSignal) => Promise<string>;

const FAULTS = {
  encrypted: "This PDF is encrypted with a password, so it cannot be read. Ask for a copy without one.",
  broken: "This PDF is broken or incomplete, so it cannot be read.",
  maps: "This PDF has Chinese, Japanese or Korean text in a font that cannot be read. That text is missing.",
  scan: "This PDF has no text. It is probably a scan, and text in pictures is not recognised (no OCR).",
};
const unreadable = (message: string): DidactylError => new DidactylError("unreadable_pdf", message);

export function checkPdfSize(size: number): void {
  if (size > MAX_PDF_BYTES) throw unreadable(`This PDF is too large: the limit is ${MAX_PDF_BYTES / 1e6} MB.`);
}

/** Whether a file that begins so is a PDF. One that is `claimed` to be may have other bytes first, as readers allow. */
export function isPdf(start: Uint8Array, claimed: boolean): boolean {
  const head = new TextDecoder().decode(start.subarray(0, 1024));
  return claimed ? head.includes("%PDF-") : /^\s*%PDF-\d/.test(head);
}

function textOf(parsed: ParsedPdf): string {
  if ("fault" in parsed) throw unreadable(FAULTS[parsed.fault]);
  const { pages, count, lacksMaps } = parsed;
  if (lacksMaps && !pages.some(Boolean)) throw unreadable(FAULTS.maps);
  if (lacksMaps) return `[${FAULTS.maps}]\n\n${textOf({ pages, count })}`;
  if (!pages.some(Boolean)) throw unreadable(pages.includes("") ? FAULTS.scan : FAULTS.broken);
  const whole = pages
    .map((text, index) => {
      const page = `Page ${index + 1} of ${count}`;
      if (!text) return `[${page} ${text === null ? "is damaged" : "has no text, and may be a scan"}]`;
      return count > 1 ? `[${page}]\n${text}` : text;
    })
    .join("\n\n");
  if (pages.length === count && whole.length <= MAX_PDF_CHARACTERS) return whole;
  const limit = whole.length < MAX_PDF_CHARACTERS ? `${MAX_PDF_PAGES} pages` : `${MAX_PDF_CHARACTERS} characters`;
  return `[Only the first ${limit} are read, which is the limit.]\n\n${startOf(whole, MAX_PDF_CHARACTERS)}`;
}

/**
 * Reads PDFs one at a time, within limits of size, pages and time. `parse` should run `parsePdf`, of
 * `@didactyl/tools-local/pdf`, in a worker, and end that worker when `signal` fires: nothing else stops the parser.
 *
 * @example
 * const readPdf = createPdfReader(parseInWorker);
 * const tools = fileTools(workspace, trust, readPdf);
 */
export function createPdfReader(
  parse: (bytes: Uint8Array, signal: AbortSignal) => Promise<ParsedPdf>,
  clock: Clock = systemClock,
): PdfReader {
  const queue = keyedQueue();
  const texts = new Map<string, string>();

  async function parseInTime(bytes: Uint8Array, signal: AbortSignal): Promise<ParsedPdf> {
    signal.throwIfAborted();
    const late = new AbortController();
    const message = `This PDF took over ${MAX_SECONDS} seconds to read, which is the limit.`;
    const cancel = clock.after(MAX_SECONDS * 1000, () => late.abort(unreadable(message)));
    const either = AbortSignal.any([signal, late.signal]);
    return abortable(parse(bytes, either), either).finally(cancel);
  }

  return async (bytes, signal) => {
    checkPdfSize(bytes.length);
    const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new Uint8Array(bytes))).join();
    const turn = (): Promise<ParsedPdf> => queue.run("", () => parseInTime(bytes, signal));
    const text = texts.get(hash) ?? textOf(await abortable(turn(), signal));
    texts.set(hash, text);
    for (const old of [...texts.keys()].slice(0, -TEXTS_KEPT)) texts.delete(old);
    return text;
  };
}
