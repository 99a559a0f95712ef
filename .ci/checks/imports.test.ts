// The rules of the package graph. A file's imports are read by TypeScript's parser, lazy ones included.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve, sep } from "node:path";
import ts from "typescript";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { apps, libraries, manifestIn, packageOf, root } from "./workspace.ts";

/** Besides util, and signer-interface with its key parsing. A tool pack may import `PACK`. */
const SIBLINGS = {
  util: [],
  "signer-interface": [],
  core: [],
  context: [],
  nostr: [],
  skills: ["nostr", "core", "context"],
  agent: ["nostr", "core", "context", "skills"],
  storage: [],
};
const PACK = ["core", "nostr"];
/** These know nothing of Nostr. */
const STANDALONE = ["util", "core", "context"];

/** Needed without an import: the peer of the bundled storage, the page that is copied in, and a program that tests start. */
const UNIMPORTED = { daemon: ["libsql", "@didactyl/browser", "@modelcontextprotocol/server-everything"] };

/** Globals that Node or a browser lacks. */
const ONE_SIDED =
  /\b(window|self|document|navigator|location|localStorage|sessionStorage|indexedDB|DOMParser|FileReader|XMLHttpRequest|Worker|process|Buffer|global|require|setImmediate|__dirname)\b/;
const NODE_ADAPTER = /packages\/storage\/src\/sqlite\b/;
const DOM_ADAPTER = /packages\/storage\/src\/indexeddb\b/;

const isTest = (file) => /\.test\.tsx?$/.test(file) || !file.includes("/src/");

function filesOf({ folder }) {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !/^(node_modules|dist|\..*)$/.test(name))
    .flatMap((entry) =>
      entry.isDirectory() ? filesOf({ folder: join(folder, entry.name) }) : join(folder, entry.name),
    )
    .filter((file) => /\.(tsx?|mjs)$/.test(file));
}

function importsOf(project) {
  return filesOf(project).flatMap((path) => {
    const text = readFileSync(path, "utf8");
    const resolved = [...text.matchAll(/(?:meta|require|url\))\.resolve\(\s*"([^"]+)"/g)].map(([, name]) => name);
    return [...ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName), ...resolved].map((specifier) => ({
      path,
      file: path.slice(root.length + 1),
      specifier,
      name: specifier.startsWith(".") || isBuiltin(specifier) ? undefined : packageOf(specifier),
    }));
  });
}

const listed = (imports) => imports.map(({ file, specifier }) => `${file}: ${specifier}`);

describe.each(libraries)("$id", (library) => {
  const { id, folder, manifest } = library;
  const shipped = importsOf(library).filter(({ file }) => !isTest(file));

  it("imports only the siblings that it may, and only by name", () => {
    const allowed = [...(id.startsWith("tools-") ? PACK : SIBLINGS[id]), "util"];
    if (!STANDALONE.includes(id)) allowed.push("signer-interface");
    const wrong = shipped.filter(({ name, specifier, path }) =>
      specifier.startsWith(".")
        ? !resolve(dirname(path), specifier).startsWith(folder + sep)
        : name?.startsWith("@didactyl/") && !allowed.includes(name.split("/")[1]),
    );
    expect(listed(wrong)).toEqual([]);
  });

  it("imports no Node module", () => {
    expect(listed(shipped.filter(({ file, specifier }) => isBuiltin(specifier) && !NODE_ADAPTER.test(file)))).toEqual(
      [],
    );
  });

  it("depends at run time on exactly what it imports", () => {
    const imported = new Set(shipped.flatMap(({ name }) => name ?? []));
    expect(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).sort()).toEqual(
      [...imported].sort(),
    );
  });
});

it.each([...libraries, ...apps])("$id declares all that it imports, and nothing else", (project) => {
  const namesIn = ({ dependencies, devDependencies }) => Object.keys({ ...dependencies, ...devDependencies });
  const declared = namesIn(project.manifest);
  const imports = importsOf(project).filter(({ name }) => name);
  // Tests and build scripts share the root's tools, and tests resolve any sibling to its source.
  const shared = [...namesIn(manifestIn(root)), ...libraries.map(({ manifest }) => manifest.name)];
  const undeclared = imports.filter(
    ({ name, file }) => !declared.includes(name) && !(isTest(file) && shared.includes(name)),
  );
  expect(listed(undeclared)).toEqual([]);

  const used = [...imports.map(({ name }) => name), ...(UNIMPORTED[project.id] ?? [])];
  expect(declared.filter((name) => !used.includes(name.replace("@types/", "")))).toEqual([]);
});

it("uses only globals that both Node and browsers have, outside the two storage adapters", () => {
  const files = libraries
    .flatMap(filesOf)
    .filter((file) => !isTest(file) && !NODE_ADAPTER.test(file) && !DOM_ADAPTER.test(file))
    .filter((file) => ONE_SIDED.test(readFileSync(file, "utf8")));
  const program = ts.createProgram(files, {
    noResolve: true,
    noLib: true,
    types: [],
    module: ts.ModuleKind.Preserve,
  });
  const checker = program.getTypeChecker();
  const found = [];
  function visit(node) {
    if (ts.isIdentifier(node) && ONE_SIDED.exec(node.text)?.[0] === node.text) {
      const { parent } = node;
      const isMember = parent.name === node && !ts.isShorthandPropertyAssignment(parent);
      const isGlobal = isMember
        ? parent.expression?.text === "globalThis"
        : !checker.resolveName(node.text, node, ts.SymbolFlags.All, true);
      if (isGlobal) found.push(`${node.getSourceFile().fileName}: ${node.text}`);
    }
    ts.forEachChild(node, visit);
  }
  for (const file of files) visit(program.getSourceFile(file));
  expect(found).toEqual([]);
});

it("gives an install from git the daemon's own dependencies, in ranges that npm can read", () => {
  const { catalog } = parse(readFileSync(join(root, "pnpm-workspace.yaml"), "utf8"));
  const needed = Object.entries(manifestIn(join(root, "apps/daemon")).dependencies);
  const { dependencies, devDependencies } = manifestIn(root);
  expect(dependencies).toEqual(
    Object.fromEntries(needed.map(([name, range]) => [name, range === "catalog:" ? catalog[name] : range])),
  );
  expect(JSON.stringify(devDependencies)).not.toMatch(/"(workspace|catalog):/);
});
