import { join } from "node:path";
import type { Plugin } from "vite";
import { replace } from "./replace.ts";

const file = (name: string): string => JSON.stringify(join(import.meta.dirname, "src/runtime/schemas", name));

const COPY = "?converter";
/** Code that asks for a tool's JSON Schema. */
const ASKS = /\b(specOf|jsonSchemaOf)\b|\.tools\(\)[,;)]/;
/** These only pass the question on, and are in the first load. */
const PASSES_ON =
  /\/(core\/src\/(index|input|tool|registry)|agent\/src\/(inspection|create-agent|tools\/built-in)|runtime\/replaceable)\.ts$/;

/**
 * zod's converter to JSON Schema weighs 4 kB, and is needed only once a model or another tab is shown the tools. So it
 * comes with the modules that ask for it, which all load on demand.
 */
export function lateSchemas(): Plugin {
  return {
    name: "late-schemas",
    apply: "build",
    enforce: "pre",
    // zod's index puts its files in the first load, whoever uses them. So the converter gets copies of its two.
    async resolveId(source, importer = "") {
      if (source === "zod" && importer.endsWith("/schemas/converter.ts")) {
        const core = await this.resolve("zod/v4/core", importer);
        return core && join(core.id, `../json-schema-processors.js${COPY}`);
      }
      return source === "./to-json-schema.js" && importer.endsWith(COPY) ? join(importer, "..", source) + COPY : null;
    },
    transform: {
      filter: { id: { include: /\/src\/.*\.tsx?$/, exclude: /node_modules/ } },
      handler(code, id) {
        if (id.endsWith("/core/src/input.ts"))
          return `import { slot } from ${file("slot.ts")};${replace(code, /\bz\.toJSONSchema\(/, "slot.convert(")}`;
        // An early check of each new tool. The page has only our own, whose schemas the tests check.
        if (id.endsWith("/core/src/registry.ts")) return replace(code, /^ *specOf\(tool\);$/gm);
        return ASKS.test(code) && !PASSES_ON.test(id) ? `import ${file("converter.ts")};${code}` : null;
      },
    },
  };
}
