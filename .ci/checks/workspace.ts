import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const root = join(import.meta.dirname, "../..");

export const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

export const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];

const projectsIn = (group) =>
  readdirSync(join(root, group))
    .map((id) => ({ id, folder: join(root, group, id) }))
    .filter(({ folder }) => existsSync(join(folder, "package.json")))
    .map((project) => ({ ...project, manifest: manifestIn(project.folder) }));

export const libraries = projectsIn("packages");
export const apps = projectsIn("apps");
export const published = [...libraries, ...apps].filter(({ manifest }) => !manifest.private);

/** Everything that can be imported, as in `@didactyl/core/openai`. */
export const entries = libraries.flatMap(({ folder, manifest }) =>
  Object.entries(manifest.exports).map(([subpath, files]) => ({
    specifier: manifest.name + subpath.slice(1),
    code: join(folder, files.default),
    types: join(folder, files.types),
  })),
);
