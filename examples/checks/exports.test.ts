// Whatever a package exports is promised for good. After a deliberate change, build, and run vitest with --update.
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { expect, it } from "vitest";
import { entries } from "./workspace.ts";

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
  async (_, { code, types }) => {
    const values = Object.keys(await import(pathToFileURL(code).href)).sort();
    const declared = declaredIn(types);
    expect(declared).toEqual(expect.arrayContaining(values));
    expect({ values, types: declared.filter((name) => !values.includes(name)) }).toMatchSnapshot();
  },
);
