import { existsSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { compressFirstLoad } from "./compress-plugin.ts";
import { lateCopies } from "./late-copies-plugin.ts";
import { lateSchemas } from "./late-schemas-plugin.ts";
import { offline } from "./offline-plugin.ts";
import { slimLibraries } from "./slim-libraries-plugin.ts";
import { slimZod } from "./slim-zod-plugin.ts";

const packages = fileURLToPath(new URL("../../packages", import.meta.url));
const sources = [
  fileURLToPath(new URL("src", import.meta.url)),
  ...readdirSync(packages).map((name) => `${packages}/${name}/src`),
].filter(existsSync);

/** What the pages of a link and of an admin need of the agent's own code, which they do not otherwise load. */
const SHARED = [
  /nostr\/src\/(network|relay\/pool|dm\/(compose|inbox|parts))\.ts$/,
  /core\/src\/models\/(connect|providers)\.ts$/,
  /agent\/src\/(events|settings\/schema|remote\/kind|approvals\/parse-verdict)\.ts$/,
];

// What a signed-in page always needs comes in two files, which compress better than some fifty.
const groups = [
  { name: "start", priority: 1, test: (id: string) => [/index\.html$/, ...SHARED].some((each) => each.test(id)) },
  { name: "agent", test: /src\/runtime\/host\.ts$/ },
];

export default defineConfig({
  // Relative addresses, so that the page works under any path.
  base: "./",
  resolve: {
    alias: [
      { find: "./aes-cbc.ts", replacement: fileURLToPath(new URL("src/login/aes-cbc.ts", import.meta.url)) },
      { find: "./any-schema.ts", replacement: fileURLToPath(new URL("src/runtime/zod-only.ts", import.meta.url)) },
      { find: /^@didactyl\/([\w-]+)$/, replacement: `${packages}/$1/src/index.ts` },
      { find: /^@didactyl\/([\w-]+)\/([\w-]+)$/, replacement: `${packages}/$1/src/$2.ts` },
    ],
  },
  oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
  worker: { format: "es" },
  build: {
    target: "es2023",
    // Its lists of file names would weigh on the first load, and the service worker fetches every file anyway.
    modulePreload: false,
    cssCodeSplit: false,
    assetsInlineLimit: 0,
    license: { fileName: "third-party.txt" },
    rolldownOptions: { output: { codeSplitting: { groups } } },
  },
  plugins: [
    slimZod(sources),
    slimLibraries(),
    lateSchemas(),
    lateCopies(),
    compressFirstLoad(),
    offline(),
    {
      name: "inline-styles-in-development",
      apply: "serve",
      transformIndexHtml: (html) => html.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'"),
    },
  ],
});
