import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { offline } from "./offline-plugin.ts";

const packages = fileURLToPath(new URL("../../packages", import.meta.url));

// What a signed-in page always needs comes in three files, which compress better than some fifty.
const groups = [
  { name: "start", priority: 2, tags: ["$initial" as const] },
  {
    name: "common",
    priority: 1,
    test: /src\/(agent\/agent-page|login\/(app|access|methods\/key)|runtime\/open-session)\.tsx?$/,
  },
  { name: "agent", test: /src\/runtime\/host\.ts$/ },
];

export default defineConfig({
  // Relative addresses, so that the page works under any path.
  base: "./",
  resolve: {
    alias: [
      { find: /^@didactyl\/([\w-]+)$/, replacement: `${packages}/$1/src/index.ts` },
      { find: /^@didactyl\/([\w-]+)\/([\w-]+)$/, replacement: `${packages}/$1/src/$2.ts` },
    ],
  },
  oxc: { jsx: { runtime: "automatic", importSource: "preact" } },
  worker: { format: "es" },
  build: {
    target: "es2023",
    modulePreload: { polyfill: false },
    assetsInlineLimit: 0,
    license: { fileName: "third-party.txt" },
    rolldownOptions: { output: { codeSplitting: { groups } } },
  },
  plugins: [
    offline(),
    {
      name: "inline-styles-in-development",
      apply: "serve",
      transformIndexHtml: (html) => html.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'"),
    },
  ],
});
