// Gathers the files in a skill's folder, and names each that it leaves out.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { EncodedFile } from "@didactyl/agent";
import { holdsSecretKey, MAX_FILES, MAX_FILES_BYTES, pathFault } from "@didactyl/skills/file";
import { messageOf } from "@didactyl/util";
import { isWithin } from "../tools/workspace-bounds.ts";

const GENERATED = /^(node_modules|__pycache__|__MACOSX|Thumbs\.db|desktop\.ini)$/;
const SAMPLE = /\.(example|sample|template)$/;

/** Why a file or folder of this name is no part of any skill, or undefined if it can be. */
export function whySkipped(name: string): string | undefined {
  if (GENERATED.test(name)) return "a program made it";
  return name.startsWith(".") && !SAMPLE.test(name) ? "it is hidden, and may hold secrets" : undefined;
}

/** All but `main`, which holds the skill's text. Links are followed as long as they stay inside the folder. */
export function gatherFiles(folder: string, main: string): { files: EncodedFile[]; notes: string[] } {
  const root = realpathSync(folder);
  const files: EncodedFile[] = [];
  const leftOut = new Map<string, string[]>();
  let bytesLeft = MAX_FILES_BYTES;

  /** Gives the reason if it leaves the entry out. `within` has the real paths of the folders that it is in. */
  function take(names: string[], within: string[]): string | undefined {
    const path = names.join("/");
    const fault = whySkipped(names.at(-1) ?? "") ?? pathFault(path);
    if (fault) return fault;
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    if (!stats) return "it is a link to nothing";
    const real = realpathSync(join(root, path));
    if (!isWithin(real, root)) return "it is a link that leads out of the skill's folder";
    if (real.slice(root.length).split(/[\\/]/).some(whySkipped)) return "it is a link to something that is left out";
    if (files.length >= MAX_FILES) return `a skill holds ${MAX_FILES} files at most`;
    if (stats.isDirectory())
      return within.includes(real) ? "it is a link in a circle" : void walk(names, [...within, real]);
    if (!stats.isFile()) return "it is not an ordinary file";
    if (stats.size > bytesLeft) return `a skill's files hold ${MAX_FILES_BYTES / 1e6} MB at most`;
    const bytes = readFileSync(real);
    if (holdsSecretKey(bytes)) return "it holds a secret key";
    bytesLeft -= bytes.length;
    files.push({ path, base64: bytes.toString("base64"), executable: (stats.mode & 0o100) !== 0 });
    return undefined;
  }

  function walk(parents: string[], within: string[]): void {
    for (const name of readdirSync(join(root, ...parents)).sort()) {
      if (parents.length === 0 && name === main) continue;
      let reason: string | undefined;
      try {
        reason = take([...parents, name], within);
      } catch (error) {
        reason = `it cannot be read (${messageOf(error)})`;
      }
      if (reason) leftOut.set(reason, [...(leftOut.get(reason) ?? []), [...parents, name].join("/")]);
    }
  }

  walk([], [root]);
  return { files, notes: [...leftOut].map(([reason, paths]) => `Left out, as ${reason}: ${paths.join(", ")}`) };
}
