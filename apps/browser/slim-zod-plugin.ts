import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";

/** Methods that every schema of a type carries, so that a bundler must keep them and all that they reach. */
const RARE_METHODS = `
  email url jwt emoji guid uuid uuidv4 uuidv6 uuidv7 nanoid cuid cuid2 ulid base64 base64url xid ksuid
  ipv4 ipv6 cidrv4 cidrv6 e164 datetime date time duration lowercase uppercase slugify multipleOf
  and exactOptional exactPartial nonoptional required readonly prefault safeExtend keyof toJSONSchema
  encodeAsync decodeAsync safeEncode safeDecode safeEncodeAsync safeDecodeAsync validate validateAsync`
  .trim()
  .split(/\s+/);

/** These call `validate` on schemas that are not zod's. */
const NOT_IN_PAGE = /core.src.(any|json)-schema\.ts$/;

function sourceText(folders: string[]): string {
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((path) => /(?<!\.test)\.tsx?$/.test(path) && !NOT_IN_PAGE.test(path))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
}

/** Fails the build if a new version of zod no longer has the text. */
function replace(code: string, pattern: RegExp, replacement = ""): string {
  if (!pattern.test(code)) throw new Error(`zod has changed: ${pattern} matches nothing. Update slim-zod-plugin.ts.`);
  return code.replace(pattern, replacement);
}

/** Cuts from zod what the page cannot reach. A rare method stays if any source file in `folders` calls it. */
export function slimZod(folders: string[]): Plugin {
  return {
    name: "slim-zod",
    apply: "build",
    transform: {
      filter: { id: /\/zod\/v4\/(classic\/schemas|core\/(json-schema-processors|to-json-schema))\.js$/ },
      handler(original, id) {
        let code = original;
        const source = sourceText(folders);
        if (id.endsWith("/to-json-schema.js")) {
          if (/\.(and|intersection)\(/.test(source)) return null;
          return replace(code, /if \(ctx\.intersections\.length\)/, "if (false)");
        }
        if (id.endsWith("/json-schema-processors.js")) {
          // We convert one schema at a time, never a registry of them.
          code = replace(code, /if \("_idmap" in input\)/, "if (false)");
          // The table of all types serves zod/mini. Each of our schemas carries its own processor.
          return replace(code, /processors: allProcessors/g, "processors: {}");
        }

        // `z.url()` and `z.iso.datetime()` are functions, which a bundler follows by itself.
        const unused = RARE_METHODS.filter((name) => !new RegExp(`(?<!\\bz|\\bz\\.iso)\\.${name}\\(`).test(source));
        for (const name of unused)
          code = replace(
            code,
            new RegExp(`^ {4}(async )?${name}(: async function \\w+)?\\(.*\\{\\n[^]*?^ {4}\\},\\n`, "gm"),
          );
        // Standard Schema is how other libraries take a schema, and the page has no such library.
        code = replace(code, /^ {4}get "~standard"\(\) \{\n[\s\S]*?^ {4}set "~standard"[\s\S]*?^ {4}\},\n/m);
        // The compiling parser needs `eval`, which the content security policy forbids.
        code = replace(code, /\$ZodObjectJIT/, "$ZodObject");
        // The memoizer is for input that contains itself, which JSON cannot.
        return replace(code, /^ {4}_ensureDefaultMemoizer\(\);\n/gm);
      },
    },
  };
}
