export type { SkillToolOptions } from "./tools/options.ts";
export { skillTools } from "./tools/pack.ts";
