export { formatSkillFile } from "./file/format.ts";
export { parseSkillFile, type SkillFile } from "./file/parse.ts";
