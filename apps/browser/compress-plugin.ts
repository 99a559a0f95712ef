import { minify } from "terser";
import type { Plugin } from "vite";

/** Runs Terser before Vite's own minifier, on the first load only: it saves 2 kB there, but is slow. */
export function compressFirstLoad(): Plugin {
  return {
    name: "compress-first-load",
    apply: "build",
    async renderChunk(code, { isEntry, name }) {
      if (!isEntry && !["start", "agent"].includes(name)) return null;
      return (await minify(code, { module: true, ecma: 2020, mangle: false, compress: { passes: 2 } })).code;
    },
  };
}
