import { byteLength } from "@didactyl/util";

/** The most files that a skill has, besides SKILL.md. */
export const MAX_FILES = 500;
/** The most that they hold together, before compression. */
export const MAX_FILES_BYTES = 25_000_000;
const MAX_PATH_BYTES = 240;

/**
 * Why a skill's file cannot have this path, or undefined if it can. A good path has `/` between its names, and stays
 * inside the skill's folder on every system.
 *
 * @example
 * pathFault("../key"); // "its path leads out of the skill's folder"
 */
export function pathFault(path: string): string | undefined {
  if (byteLength(path) > MAX_PATH_BYTES) return `its path is over ${MAX_PATH_BYTES} bytes long`;
  if (/[\\:\p{Cc}\p{Zl}\p{Zp}]/u.test(path)) return "its path holds a backslash, a colon or a control character";
  // Windows drops the dots and spaces at the end of a name.
  if (path.split("/").some((name) => /^[. ]*$/.test(name))) return "its path leads out of the skill's folder";
  return path.toLowerCase() === "skill.md" ? "SKILL.md is the skill's own text" : undefined;
}
