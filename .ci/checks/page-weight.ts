// What an import adds to a page: Vite's default production build, with no plugin, in a project that has installed the
// tarballs. Each chunk is gzipped alone at zlib's default level, and dependencies such as zod count.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";

/** In bytes. `lazy` has the other chunks, by name. */
export async function weightOf(project, name, from) {
  const input = join(project, `weigh-${name}.js`);
  writeFileSync(input, `import { ${name} } from "${from}";\nglobalThis.kept = ${name};\n`);
  const { output } = await build({
    root: project,
    configFile: false,
    logLevel: "error",
    build: { write: false, rolldownOptions: { input } },
  });
  const withImports = (chunk) => [
    chunk,
    ...output.filter(({ fileName }) => chunk.imports.includes(fileName)).flatMap(withImports),
  ];
  const first = new Set(withImports(output.find(({ isEntry }) => isEntry)));
  const sizeOf = (chunks) => chunks.reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  const lazy = output.filter((chunk) => !first.has(chunk)).map((chunk) => [chunk.name, sizeOf([chunk])]);
  return { first: sizeOf([...first]), total: sizeOf(output), lazy: Object.fromEntries(lazy) };
}
