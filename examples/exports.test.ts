// Whatever a package exports is promised for good. After a deliberate change, run vitest with --update.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { expect, it } from "vitest";

const packages = join(import.meta.dirname, "../packages");
const entries = readdirSync(packages, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .flatMap((entry) => {
    const folder = join(packages, entry.name);
    const { name, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return Object.entries(exports).map(([subpath, files]) => [name + subpath.slice(1), folder, files]);
  });

/** Values and types alike. */
function declaredIn(file) {
  const program = ts.createProgram([file], { noLib: true, noResolve: true, types: [] });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  return exported.map(({ name }) => name).sort();
}

it.each(entries)("%s is built with types and keeps its exports", async (_, folder, files) => {
  const values = Object.keys(await import(pathToFileURL(join(folder, files.default)).href)).sort();
  const declared = declaredIn(join(folder, files.types));
  expect(declared).toEqual(expect.arrayContaining(values));
  expect({ values, types: declared.filter((name) => !values.includes(name)) }).toMatchSnapshot();
});
