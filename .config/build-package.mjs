// Compiles packages to dist: one JavaScript file and one declaration file for each source file.
// It builds the package in the current folder, or with --all every one, which loads TypeScript and shared types once.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

// An import would first scan all of TypeScript for its exports.
const ts = createRequire(import.meta.url)("typescript");

const packages = join(import.meta.dirname, "../packages");
const parsed = new Map();

function fail(diagnostics) {
  console.error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  process.exit(1);
}

function compile(folder) {
  const outDir = join(folder, "dist");
  const { options, fileNames, errors } = ts.getParsedCommandLineOfConfigFile(
    join(folder, "tsconfig.json"),
    {
      rootDir: join(folder, "src"),
      outDir,
      noEmit: false,
      declaration: true,
      rewriteRelativeImportExtensions: true,
      // `npm run typecheck` checks all packages in one pass, which is several times quicker than one pass each.
      noCheck: true,
    },
    { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (diagnostic) => fail([diagnostic]) },
  );
  const host = ts.createCompilerHost(options);
  const { getSourceFile } = host;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.getSourceFile = (file, ...rest) => {
    if (!parsed.has(file)) parsed.set(file, getSourceFile(file, ...rest));
    return parsed.get(file);
  };

  rmSync(outDir, { recursive: true, force: true });
  const program = ts.createProgram(fileNames, options, host);
  const problems = [
    ...errors,
    ...program.getOptionsDiagnostics(),
    ...program.getSyntacticDiagnostics(),
    ...program.emit().diagnostics,
  ];
  if (problems.length > 0) fail(problems);
}

function compileAll() {
  const waiting = new Map(
    readdirSync(packages)
      .map((id) => join(packages, id))
      .filter((folder) => existsSync(join(folder, "package.json")))
      .map((folder) => ({ folder, ...JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) }))
      .map((each) => [each.name, each]),
  );
  // A package reads the declarations of those that it depends on.
  function visit(name) {
    if (!waiting.has(name)) return;
    const { folder, dependencies, peerDependencies } = waiting.get(name);
    waiting.delete(name);
    Object.keys({ ...dependencies, ...peerDependencies }).forEach(visit);
    compile(folder);
  }
  for (const name of waiting.keys()) visit(name);
}

if (process.argv.includes("--all")) compileAll();
else compile(process.cwd());
