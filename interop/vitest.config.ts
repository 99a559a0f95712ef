import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const MINUTE = 60_000;
const PACKAGES = fileURLToPath(new URL("../packages", import.meta.url));

export default defineConfig({
  root: fileURLToPath(new URL(".", import.meta.url)),
  // For the helpers that are borrowed from the packages' own tests.
  resolve: {
    alias: [
      { find: /^@didactyl\/([\w-]+)$/, replacement: `${PACKAGES}/$1/src/index.ts` },
      { find: /^@didactyl\/([\w-]+)\/([\w-]+)$/, replacement: `${PACKAGES}/$1/src/$2.ts` },
    ],
  },
  test: {
    include: ["test/*.test.ts"],
    // Peers compete for the cores, and share one cache.
    fileParallelism: false,
    testTimeout: 30 * MINUTE,
    hookTimeout: 30 * MINUTE,
    reporters: "verbose",
  },
});
