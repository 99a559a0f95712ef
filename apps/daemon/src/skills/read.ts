import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { parseSkillFile, type SkillFile } from "@didactyl/skills/file";
import { DidactylError } from "@didactyl/util";
import { getBOMEncoding } from "@exodus/bytes/encoding.js";
import { resolvePath } from "../home/files.ts";

const MAX_FILE_BYTES = 256 * 1024;

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new DidactylError("bad_file", "It is not UTF-8 or UTF-16 text. Save it again with the encoding UTF-8.");
  }
}

/** A Markdown file, or a folder that holds SKILL.md. Without a name inside, the file or that folder gives it. */
export function readSkillFile(typed: string): SkillFile {
  const given = resolvePath(typed);
  const path = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, "SKILL.md") : given;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    const reason = path === given ? "There is no such file." : "This folder holds no SKILL.md. Name the files in it.";
    throw new DidactylError("bad_file", reason);
  }
  if (stats.size > MAX_FILE_BYTES) throw new DidactylError("bad_file", "It is far too large for a skill.");
  const { name } = parse(path);
  return parseSkillFile(decode(readFileSync(path)), /^skill$/i.test(name) ? basename(dirname(path)) : name);
}
