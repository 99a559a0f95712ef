import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

export default defineConfig({
  root: fileURLToPath(new URL(".", import.meta.url)),
  test: {
    include: ["test/*.test.ts"],
    // Peers compete for the cores, and share one cache.
    fileParallelism: false,
    testTimeout: 30 * MINUTE,
    hookTimeout: 30 * MINUTE,
    reporters: "verbose",
  },
});
