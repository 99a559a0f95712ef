export { formatSkillFile } from "./file/format.ts";
export { MAX_FILES, MAX_FILES_BYTES, pathFault } from "./file/limits.ts";
export { parseSkillFile, type SkillFile } from "./file/parse.ts";
export { holdsSecretKey } from "./file/secret-key.ts";
