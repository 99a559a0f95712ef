import { createPdfReader, type ParsedPdf, type PdfReader } from "@didactyl/tools-local";
import { abortable } from "@didactyl/util";

function parseInWorker(bytes: Uint8Array, signal: AbortSignal): Promise<ParsedPdf> {
  const worker = new Worker(new URL("./pdf-worker.ts", import.meta.url), { type: "module" });
  const { port1, port2 } = new MessageChannel();
  const parsed = new Promise<ParsedPdf>((resolve, reject) => {
    port1.onmessage = ({ data }: MessageEvent<ParsedPdf>) => resolve(data);
    worker.onerror = () => reject(new Error("The PDF reader could not be loaded, or has crashed."));
  });
  worker.postMessage(bytes, [port2]);
  return abortable(parsed, signal).finally(() => {
    worker.terminate();
    port1.close();
  });
}

/** One for the page, so that only one PDF is parsed at a time. */
export const readPdf: PdfReader = createPdfReader(parseInWorker);
