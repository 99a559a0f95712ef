import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import type { EncodedFile } from "@didactyl/agent";
import { parseSkillFile, type SkillFile } from "@didactyl/skills/file";
import { DidactylError, decodeText } from "@didactyl/util";
import { resolvePath } from "../home/files.ts";
import { isWithin } from "../tools/workspace-bounds.ts";
import { gatherFiles } from "./folder.ts";

const MAX_FILE_BYTES = 512 * 1024;
const MAIN = /^skill\.md$/i;

export interface ReadSkill extends SkillFile {
  files: EncodedFile[];
}

/** The name of the folder's SKILL.md, in whatever case it is spelled. */
export function mainFileIn(folder: string): string | undefined {
  return readdirSync(folder)
    .sort()
    .find((name) => MAIN.test(name));
}

function readText(path: string): SkillFile {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new DidactylError("bad_file", "There is no such file.");
  if (stats.size > MAX_FILE_BYTES) throw new DidactylError("bad_file", "It is far too large for a skill.");
  const text = decodeText(readFileSync(path));
  if (text === undefined)
    throw new DidactylError("bad_file", "It is not UTF-8 or UTF-16 text. Save it again with the encoding UTF-8.");
  const { name } = parse(path);
  return parseSkillFile(text, /^skill$/i.test(name) ? basename(dirname(path)) : name);
}

function withFiles(skill: SkillFile, main: string): ReadSkill {
  const { files, notes } = gatherFiles(dirname(main), basename(main));
  return { ...skill, files, notes: [...skill.notes, ...notes] };
}

function readFolder(folder: string): ReadSkill {
  const name = mainFileIn(folder);
  if (!name) throw new DidactylError("bad_file", "This folder holds no SKILL.md. Name the files in it.");
  const main = join(folder, name);
  const real = realpathSync(main);
  if (!isWithin(real, realpathSync(folder)))
    throw new DidactylError(
      "bad_file",
      `Its ${name} is a link that leads out of the folder. If you mean ${real}, name that.`,
    );
  return withFiles(readText(main), main);
}

/** A Markdown file, or a folder that holds SKILL.md. Without a name inside, the file or that folder gives it. */
export function readSkill(typed: string): ReadSkill {
  const path = resolvePath(typed);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return readFolder(path);
  const skill = readText(path);
  const folder = dirname(path);
  if (!MAIN.test(basename(path)) || readdirSync(folder).length === 1) return { ...skill, files: [] };
  // The standard names a skill's folder after it. Any other may be a folder of downloads.
  if (basename(folder) === skill.draft.d) return withFiles(skill, path);
  return {
    ...skill,
    files: [],
    notes: [...skill.notes, `The files beside it were left out. To take them, import ${folder}`],
  };
}
