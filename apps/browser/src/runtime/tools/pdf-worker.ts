// The thread that parses one PDF. It answers on a port of its own, since PDF.js posts messages on the worker's.
import { parsePdf } from "@didactyl/tools-local/pdf";

addEventListener("message", async ({ data, ports }: MessageEvent<Uint8Array>) => {
  ports[0]?.postMessage(await parsePdf(data));
});
