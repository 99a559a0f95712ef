import { cpSync, existsSync, rmSync } from "node:fs";
import { defineConfig } from "tsup";

const PAGE = "../browser/dist";

// Sibling packages are bundled from source, so the daemon builds alone. Only `dependencies` stay outside.
export default defineConfig({
  entry: ["src/didactyl.ts"],
  tsconfig: "../../.config/tsconfig.json",
  format: "esm",
  target: "node20",
  clean: true,
  minify: true,
  removeNodeProtocol: false,
  external: ["bufferutil", "utf-8-validate"],
  // ws and commander are CommonJS, and require Node's own modules.
  banner: {
    js: 'import{createRequire as __makeRequire}from"node:module";const require=__makeRequire(import.meta.url);',
  },
  async onSuccess() {
    rmSync("dist/page", { recursive: true, force: true });
    if (existsSync(PAGE)) cpSync(PAGE, "dist/page", { recursive: true });
  },
  esbuildPlugins: [
    {
      // The MCP SDK imports all of zod, which would put its translations, a quarter of the code, in every start.
      name: "english-only-zod",
      setup: (build) =>
        build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
          contents: 'export { default as en } from "./en.js";',
        })),
    },
  ],
  esbuildOptions(options) {
    // jsonc-parser's `main` is a UMD file that no bundler can follow.
    options.mainFields = ["module", "main"];
  },
});
