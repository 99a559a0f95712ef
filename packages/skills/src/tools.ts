export { bundlesAsEvents } from "./bundles/backup.ts";
export { skillOffer } from "./offer.ts";
export type { SkillToolOptions } from "./tools/options.ts";
export { skillTools } from "./tools/pack.ts";
export { readTime } from "./tools/read-time.ts";
export type { SavedSkill } from "./tools/save.ts";
export { type EncodedFile, exportFiles, importSkill, type SkillFolder } from "./tools/transfer.ts";
