// Loaded into the daemon with --import and --expose-gc. On SIGUSR2 it appends the size of what is live to a file.
import { appendFileSync } from "node:fs";

process.on("SIGUSR2", () => {
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  appendFileSync(process.env.HEAP_FILE ?? "", `${(heapUsed + external) / 1e6}\n`);
});
