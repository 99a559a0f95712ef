import { readFileSync } from "node:fs";
import type { Plugin } from "vite";
import { replace } from "./replace.ts";

const ASSERTION = /throw new (\w*Error)\([^;]*\);$/gm;

/** Cuts from the first load's libraries what the page cannot reach, and text that no user is helped by. */
export function slimLibraries(): Plugin {
  return {
    name: "slim-libraries",
    apply: "build",
    // The agent reads its version from its manifest, and nothing else.
    load: {
      filter: { id: /\/packages\/agent\/package\.json$/ },
      handler: (id) => JSON.stringify({ version: JSON.parse(readFileSync(id, "utf8")).version }),
    },
    transform: {
      filter: { id: /vite\/preload-helper\.js$|\/@noble\/(curves|hashes|ciphers)\/.*\.js$|\/@scure\/base\/index\.js$/ },
      handler(original, id) {
        // Nothing is preloaded, and all the styles come in one file.
        if (id.endsWith("preload-helper.js")) return "export const __vitePreload = (load) => load();";
        // Lets the bundler drop the encodings that nothing uses.
        if (id.includes("/@scure/"))
          return replace(
            original,
            /(?<=[ (])(?=chain\(radix|(radix2|alphabet|padding|join)\(['\d])/g,
            "/* @__PURE__ */ ",
          );
        // Every check stays, and throws. Only its wording goes.
        const code = original.replace(ASSERTION, 'throw new $1("invalid key or data");');
        // Square roots in any field. secp256k1 brings its own, and the late copies keep this for other curves.
        return id.endsWith("/modular.js")
          ? replace(code, /this\._sqrt = FpSqrt\(this\.ORDER\)/, 'throw new Error("no sqrt")')
          : code;
      },
    },
  };
}
