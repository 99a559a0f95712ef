import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";
import { findChromium } from "../apps/browser/test/chromium.ts";
import { SlowFirst } from "./test-order.ts";

const root = fileURLToPath(new URL("..", import.meta.url));

const inBrowser = "apps/browser/test/**/*.test.ts";
const hasBrowser = findChromium() !== undefined;
if (!hasBrowser)
  console.warn("The page's tests are left out: no Chromium is on PATH, and DIDACTYL_CHROMIUM is not set.");

/** These mostly wait on real processes and timers. `npm run test:all` has them, and so does a run that names them. */
const LONG = [
  "apps/browser/test/{key-login,signer-login,restore,views/in-tab,views/accessibility}.test.ts",
  "apps/browser/test/{admin,dm-chat,runtime/limits,runtime/tools}.test.ts",
  "apps/daemon/test/{backup,bunker,skill-files,standby,mcp/client,mcp/offer,operations/doctor}.test.ts",
];
const isFiltered = process.argv
  .slice(process.argv.findIndex((each) => each.endsWith("vitest.config.ts")) + 1)
  .some((each) => !each.startsWith("-"));
const exclude = [...defaultExclude, ...(process.env.DIDACTYL_ALL_TESTS || isFiltered ? [] : LONG)];

const node = {
  name: "node",
  include: ["{packages,apps,.ci}/**/*.test.{ts,tsx}"],
  exclude: [...exclude, inBrowser],
};
const page = { name: "page", include: [inBrowser], exclude, testTimeout: 120_000 };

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
    // A worker keeps its modules, its browser and its build of the bare page from one file to the next.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
    // One more than the cores, since some file is nearly always waiting for a timer or a process.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    projects: (hasBrowser ? [node, page] : [node]).map((test) => ({ extends: true, test })),
  },
});
