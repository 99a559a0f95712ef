// The PDF parser. It is large, and can hold its thread for as long as a file likes, so it has an entry of its own, for a
// worker to import.
import { getDocumentProxy } from "unpdf";
import { MAX_PDF_CHARACTERS, MAX_PDF_PAGES, type ParsedPdf } from "./pdf-reader.ts";

/**
 * The text of a PDF's pages, or why it has none to give. It never rejects, and the result can be posted from a worker.
 *
 * @example
 * parentPort.postMessage(await parsePdf(workerData));
 */
export async function parsePdf(bytes: Uint8Array): Promise<ParsedPdf> {
  let lacksMaps = false;
  /** PDF.js asks this for data that we do not ship. Without a character map it leaves a font's text out, silently. */
  class BinaryDataFactory {
    async fetch({ kind }: { kind: string }): Promise<never> {
      lacksMaps ||= kind === "cMapUrl";
      throw new Error("It is not shipped.");
    }
  }
  try {
    // A copy, since the parser takes the buffer away from its owner.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, BinaryDataFactory });
    const pages: (string | null)[] = [];
    for (let size = 0; pages.length < Math.min(pdf.numPages, MAX_PDF_PAGES) && size < MAX_PDF_CHARACTERS; ) {
      const content = await pdf
        .getPage(pages.length + 1)
        .then((page) => page.getTextContent())
        .catch(() => undefined);
      const text = content?.items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
      pages.push(text?.trim() ?? null);
      size += text?.length ?? 0;
    }
    const { numPages: count } = pdf;
    await pdf.loadingTask.destroy();
    return lacksMaps ? { pages, count, lacksMaps } : { pages, count };
  } catch (error) {
    return { fault: error instanceof Error && error.name === "PasswordException" ? "encrypted" : "broken" };
  }
}
