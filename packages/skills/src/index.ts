export { checkSkill, type ToolFinder } from "./check.ts";
export { type Cron, loadCron } from "./cron.ts";
export { declaredIn } from "./declared.ts";
export { draftSkill, type SkillDraft, skillDraftSchema } from "./draft.ts";
export { openSkills, type Skills, type SkillsOptions } from "./library.ts";
export { matchDm, termsOf } from "./match.ts";
export { nameFor, type Skill, SOUL } from "./skill.ts";
export { dateIn, timeIn } from "./time.ts";
export type { Trigger } from "./trigger.ts";
