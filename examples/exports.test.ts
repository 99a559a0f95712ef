// Whatever a package exports is promised for good. After a deliberate change, run vitest with --update.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";

const packages = join(import.meta.dirname, "../packages");
const entries = readdirSync(packages, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .flatMap((entry) => {
    const folder = join(packages, entry.name);
    const { name, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    return Object.entries(exports).map(([subpath, files]) => [name + subpath.slice(1), folder, files]);
  });

it.each(entries)("%s is built with types and keeps its exports", async (_, folder, files) => {
  const names = Object.keys(await import(pathToFileURL(join(folder, files.default)).href)).sort();
  const types = readFileSync(join(folder, files.types), "utf8");
  expect(names.filter((name) => !types.includes(name))).toEqual([]);
  expect(names).toMatchSnapshot();
});
