import { once } from "node:events";
import { createPdfReader, type ParsedPdf, type PdfReader } from "@didactyl/tools-local";
import { DidactylError } from "@didactyl/util";

const MAX_MEMORY_MB = 500;
const WATCH_MS = 50;

async function parseInWorker(bytes: Uint8Array, signal: AbortSignal): Promise<ParsedPdf> {
  const { Worker } = await import("node:worker_threads");
  // What the parser prints must not get into the log, or into `didactyl mcp`'s output.
  const options = { workerData: bytes, env: {}, stdout: true, stderr: true };
  const worker = new Worker(new URL("./pdf-worker.js", import.meta.url), options);
  // A small file can unpack to gigabytes. That goes into buffers, which a worker's own `resourceLimits` do not count.
  const ceiling = process.memoryUsage.rss() + MAX_MEMORY_MB * 1e6;
  const watch = setInterval(() => {
    if (process.memoryUsage.rss() < ceiling) return;
    const message = `This PDF takes over ${MAX_MEMORY_MB} MB of memory to read, which is the limit.`;
    worker.emit("error", new DidactylError("unreadable_pdf", message));
  }, WATCH_MS);
  try {
    const [parsed] = await once(worker, "message", { signal });
    return parsed;
  } finally {
    clearInterval(watch);
    await worker.on("error", () => {}).terminate();
  }
}

/** One for the process, so that only one PDF is parsed at a time. */
export const readPdf: PdfReader = createPdfReader(parseInWorker);
