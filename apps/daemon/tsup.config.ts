import { cpSync, existsSync, rmSync } from "node:fs";
import { defineConfig } from "tsup";
import { licences } from "./licences-plugin.ts";

const PAGE = "../browser/dist";

// Sibling packages are bundled from source, so the daemon builds alone. Only `dependencies` stay outside.
export default defineConfig({
  entry: { didactyl: "src/didactyl.ts", "pdf-worker": "src/tools/pdf-worker.ts" },
  tsconfig: "../../.config/tsconfig.json",
  format: "esm",
  target: "node20",
  clean: true,
  minify: true,
  removeNodeProtocol: false,
  // Beyond Node's own modules, the CommonJS libraries require only optional add-ons. ws is told that it has none.
  external: ["bufferutil", "utf-8-validate"],
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
  // This heads every chunk, where `createRequire` would add 3% to a start.
  banner: { js: "const require=process.getBuiltinModule;" },
  async onSuccess() {
    rmSync("dist/page", { recursive: true, force: true });
    if (existsSync(PAGE)) cpSync(PAGE, "dist/page", { recursive: true });
  },
  esbuildPlugins: [
    // With "licence" in its name, pnpm would pack this in place of our own LICENSE.
    licences("dist/third-party.txt"),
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
