// Whatever a package exports is promised for good. After a deliberate change, build, and run vitest with --update.
import { createRequire } from "node:module";
import ts from "typescript";
import { expect, it } from "vitest";
import { entries } from "./workspace.ts";

// Node's own loader: an import would send every built file through vitest's transforms.
const load = createRequire(import.meta.url);
const program = ts.createProgram(
  entries.map(({ types }) => types),
  { noLib: true, types: [], module: ts.ModuleKind.Preserve },
);
const checker = program.getTypeChecker();

/** Values and types alike. */
function declaredIn(file) {
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  return exported.map(({ name }) => name).sort();
}

it.each(entries.map((entry) => [entry.specifier, entry]))(
  "%s is built with types and keeps its exports",
  (_, { code, types }) => {
    const values = Object.keys(load(code)).sort();
    const declared = declaredIn(types);
    expect(declared).toEqual(expect.arrayContaining(values));
    expect({ values, types: declared.filter((name) => !values.includes(name)) }).toMatchSnapshot();
  },
);
