import { defineTool, type Tool } from "@didactyl/core";
import { byteLength, union } from "@didactyl/util";
import * as z from "zod";
import { checkSkill } from "../check.ts";
import { type Skill, SOUL } from "../skill.ts";
import { checkContextOf, type SkillToolOptions } from "./options.ts";

export function listTool(options: SkillToolOptions): Tool {
  const { skills } = options;
  return defineTool({
    name: "skill_list",
    description: "Your skills and reminders. With d, that one in full.",
    group: "skills",
    effect: "none",
    // Other authors' skills are listed only once the admin has approved their text.
    reads: ["private"],
    input: z.object({ d: z.string().trim().optional() }),
    async run({ d }, { maxOutputBytes }) {
      const snapshot = await skills.snapshot();
      const adopted = new Set(snapshot.adopted);
      const all = union(snapshot.adopted, snapshot.own);
      const entry = (skill: Skill): object => ({
        d: skill.d,
        address: skill.address,
        description: skill.description.slice(0, 200) || undefined,
        adopted: adopted.has(skill) || skill === snapshot.soul,
        private: skill.private,
        triggers: skill.triggers.map(({ type, filter }) => ({ trigger: type, filter })),
        tools: skill.grant,
        watch: skill.watch,
      });
      if (d) {
        const skill =
          d === SOUL
            ? snapshot.soul
            : (snapshot.named.get(d) ?? all.find((each) => each.d === d || each.address === d));
        if (!skill && d === SOUL) return { d, content: skills.soulText(snapshot) ?? "" };
        if (!skill) throw new Error("There is no such skill. Call skill_list with no arguments.");
        const { errors, warnings, next } = await checkSkill(skill, checkContextOf(options));
        const { template: content, llm, notify, timezone } = skill;
        const problems = [...errors, ...warnings];
        return { ...entry(skill), content, llm, notify, timezone, next_firings: next, warnings: problems };
      }
      let room = maxOutputBytes - 200;
      const shown = all.map(entry).filter((each) => {
        room -= byteLength(JSON.stringify(each)) + 1;
        return room >= 0;
      });
      return { skills: shown, ...(shown.length < all.length && { left_out: all.length - shown.length }) };
    },
  });
}
