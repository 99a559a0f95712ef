import { checkPdfSize, isPdf, MAX_PDF_BYTES } from "./pdf-reader.ts";

/** Counted after decompression. */
const MAX_PAGE_BYTES = 2 * 1024 * 1024;

export interface Body {
  bytes: Uint8Array;
  /** The rest was dropped. */
  more: boolean;
  isPdf: boolean;
}

/** Reads the start of a page. Where PDFs are wanted, one is read whole or refused, since a part of one is of no use. */
export async function readBody({ body, headers }: Response, wantsPdf: boolean): Promise<Body> {
  const reader = body?.getReader();
  const isCalledPdf = /pdf/i.test(headers.get("content-type") ?? "");
  let bytes = new Uint8Array(MAX_PAGE_BYTES);
  const holdsPdf = (): boolean => wantsPdf && isPdf(bytes, isCalledPdf);
  for (let size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return { bytes: bytes.subarray(0, size), more: false, isPdf: holdsPdf() };
    const end = size + chunk.length;
    bytes.set(chunk.subarray(0, bytes.length - size), size);
    if (end > bytes.length) {
      const whole = Math.max(end, Number(headers.get("content-length")) || 0);
      if (!holdsPdf() || whole > MAX_PDF_BYTES) {
        await reader?.cancel();
        if (holdsPdf()) checkPdfSize(whole);
        return { bytes, more: true, isPdf: false };
      }
      const start = bytes;
      bytes = new Uint8Array(MAX_PDF_BYTES);
      bytes.set(start);
      bytes.set(chunk, size);
    }
    size = end;
  }
}
