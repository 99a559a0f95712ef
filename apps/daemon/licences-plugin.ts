import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Options } from "tsup";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

function noticeOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`## ${name} ${version} (${license})`, ...texts.map(read)].join("\n\n");
}

/**
 * Writes the licence of every bundled library to `file`. A library is known by its folder, since some, like the MCP
 * SDK, have a nameless package.json nearer to their code.
 */
export function licences(file: string): NonNullable<Options["esbuildPlugins"]>[number] {
  return {
    name: "licences",
    setup(build) {
      build.initialOptions.metafile = true;
      build.onEnd(({ metafile }) => {
        const folders = new Set(
          Object.keys(metafile?.inputs ?? {}).flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []),
        );
        const notices = new Set([...folders].map(noticeOf).sort());
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, `${["# Licences of the bundled libraries", ...notices].join("\n\n")}\n`);
      });
    },
  };
}
