// Finds the skills that a path on the command line stands for.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { DidactylError, encodingOf } from "@didactyl/util";
import { resolvePath } from "../home/files.ts";
import { whySkipped } from "./folder.ts";
import { mainFileIn } from "./read.ts";

const MAX_DEPTH = 6;
const MAX_FOLDERS = 5000;
/** Where programs install skills. Other hidden folders are not searched. */
const SKILL_HOMES = [".agents", ".claude", ".curated", ".experimental", ".system"];
const NAMED_FRONT_MATTER = /^\s*---[ \t]*\r?\n(?:(?!---).*\r?\n)*?(?:name|trigger|triggers):/i;

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

function isSkillFile(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size >= 1e6) return false;
  const bytes = readFileSync(path);
  // Leniently, so that a skill in another encoding is refused with the reason, and not passed over.
  return NAMED_FRONT_MATTER.test(new TextDecoder(encodingOf(bytes)).decode(bytes));
}

/**
 * A file, or a folder with SKILL.md, is one skill. Any other folder stands for each such folder below it, and for the
 * Markdown files in it whose front matter has a name or a trigger, as those of an export do.
 */
export function findSkills(typed: string): { paths: string[]; notes: string[] } {
  const top = resolvePath(typed);
  if (!isFolder(top) || mainFileIn(top)) return { paths: [typed], notes: [] };
  const markdown = readdirSync(top).filter((name) => /\.md$/i.test(name) && !isFolder(join(top, name)));
  const others = markdown.filter((name) => !isSkillFile(join(top, name)));
  const paths = markdown.filter((name) => !others.includes(name)).map((name) => join(top, name));
  const notes = others.length > 0 ? [`Not imported, as no front matter makes them skills: ${others.join(", ")}`] : [];
  const seen = new Set<string>();

  function search(folder: string, depth: number): void {
    if (seen.has(realpathSync(folder))) return;
    if (seen.add(realpathSync(folder)).size > MAX_FOLDERS)
      throw new DidactylError("bad_file", `It holds over ${MAX_FOLDERS} folders. Name the one that holds the skills.`);
    if (mainFileIn(folder)) return void paths.push(folder);
    const inner = readdirSync(folder)
      .filter((name) => (SKILL_HOMES.includes(name) || !whySkipped(name)) && isFolder(join(folder, name)))
      .sort();
    if (depth === MAX_DEPTH && inner.length > 0) notes.push(`Not searched, as it is too deep: ${folder}`);
    else for (const name of inner) search(join(folder, name), depth + 1);
  }

  search(top, 0);
  if (paths.length === 0)
    throw new DidactylError("bad_file", "This folder holds no SKILL.md, nor does one below it. Name the files in it.");
  return { paths, notes };
}
