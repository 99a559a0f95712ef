import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";
import { findChromium } from "../apps/browser/test/chromium.ts";

const root = fileURLToPath(new URL("..", import.meta.url));

const inBrowser = "apps/browser/test/**/*.test.ts";
const hasBrowser = findChromium() !== undefined;
if (!hasBrowser)
  console.warn("The page's tests are left out: no Chromium is on PATH, and DIDACTYL_CHROMIUM is not set.");

const node = {
  name: "node",
  include: ["{packages,apps,.ci}/**/*.test.{ts,tsx}"],
  exclude: [...defaultExclude, inBrowser],
  maxWorkers: "100%",
};
// A browser keeps two cores busy, so these files run after the others, one for every two cores.
const page = {
  name: "page",
  include: [inBrowser],
  testTimeout: 120_000,
  // The files share one browser and one build of the bare page.
  isolate: false,
  maxWorkers: "50%",
  sequence: { groupOrder: 1 },
};

export default defineConfig({
  root,
  resolve: {
    alias: [
      { find: /^@didactyl\/([\w-]+)$/, replacement: `${root}packages/$1/src/index.ts` },
      { find: /^@didactyl\/([\w-]+)\/([\w-]+)$/, replacement: `${root}packages/$1/src/$2.ts` },
    ],
  },
  test: {
    testTimeout: 30_000,
    hookTimeout: 30_000,
    projects: (hasBrowser ? [node, page] : [node]).map((test) => ({ extends: true, test })),
  },
});
