// Compiles the package in the current folder to dist: one JavaScript file and one declaration file for each source file.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));
const flags = [
  ["--rootDir", "src", "--outDir", "dist", "--noEmit", "false"],
  ["--declaration", "--rewriteRelativeImportExtensions"],
  // `npm run typecheck` checks all packages in one pass, which is several times quicker than one pass each.
  ["--noCheck"],
].flat();

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [tsc, ...flags], { stdio: "inherit" });
