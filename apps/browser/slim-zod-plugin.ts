import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";
import { replace } from "./replace.ts";

/** Methods that every schema of a type carries, so that a bundler must keep them and all that they reach. */
const RARE_METHODS = `
  email url jwt emoji guid uuid uuidv4 uuidv6 uuidv7 nanoid cuid cuid2 ulid base64 base64url xid ksuid
  ipv4 ipv6 cidrv4 cidrv6 e164 datetime date time duration lowercase uppercase slugify multipleOf
  and exactOptional exactPartial nonoptional required readonly prefault safeExtend keyof toJSONSchema
  encodeAsync decodeAsync safeEncode safeDecode safeEncodeAsync safeDecodeAsync validate validateAsync`
  .trim()
  .split(/\s+/);

/** Standard Schema is how other libraries take a schema, and the page has no such library. */
const STANDARD_SCHEMA = /^ {4}get "~standard"\(\) \{\n[\s\S]*?^ {4}set "~standard"[\s\S]*?^ {4}\},\n/m;

/** These call `validate` on schemas that are not zod's. */
const NOT_IN_PAGE = /core.src.(any|json)-schema\.ts$/;

function sourceText(folders: string[]): string {
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((path) => /(?<!\.test)\.tsx?$/.test(path) && !NOT_IN_PAGE.test(path))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
}

/** Cuts from zod what the page cannot reach. A rare method stays if any source file in `folders` calls it. */
export function slimZod(folders: string[]): Plugin {
  return {
    name: "slim-zod",
    apply: "build",
    transform: {
      filter: { id: /\/zod\/v4\/(classic\/(schemas|errors)|core\/(schemas|util))\.js$/ },
      handler(original, id) {
        // The wording of errors for a schema that is built wrongly, which the tests in Node would show first.
        let code = original.replace(/throw new Error\([^;]*\);$/gm, 'throw new Error("misused schema");');
        if (id.endsWith("/util.js")) return code;
        // Ways to lay out an error's issues. We read the issues themselves.
        if (id.endsWith("/errors.js")) return replace(code, /^ {4}_lazyMethod\(proto, "(format|flatten)".*\n/gm);
        if (id.endsWith("/core/schemas.js")) return replace(code, STANDARD_SCHEMA);
        const source = sourceText(folders);

        // `z.url()` and `z.iso.datetime()` are functions, which a bundler follows by itself.
        const unused = RARE_METHODS.filter((name) => !new RegExp(`(?<!\\bz|\\bz\\.iso)\\.${name}\\(`).test(source));
        for (const name of unused)
          code = replace(
            code,
            new RegExp(`^ {4}(async )?${name}(: async function \\w+)?\\(.*\\{\\n[^]*?^ {4}\\},\\n`, "gm"),
          );
        code = replace(code, STANDARD_SCHEMA);
        // Each schema carries its part of the converter to JSON Schema, which has a table of them too and loads late.
        code = replace(code, /^ {4}inst\._zod\.processJSONSchema = .*;\n/gm);
        // Getters such as `minLength`, which the converter's code works out.
        code = replace(
          code,
          /util\.derived\(\{\n(?:(?!^\})[\s\S])*aggregateChecks[\s\S]*?^\}, /gm,
          "util.derived({}, ",
        );
        // The compiling parser needs `eval`, which the content security policy forbids.
        code = replace(code, /\$ZodObjectJIT/, "$ZodObject");
        // The memoizer is for input that contains itself, which JSON cannot.
        return replace(code, /^ {4}_ensureDefaultMemoizer\(\);\n/gm);
      },
    },
  };
}
