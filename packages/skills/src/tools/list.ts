import { defineTool, type Tool } from "@didactyl/core";
import { byteLength, union } from "@didactyl/util";
import * as z from "zod";
import { checkSkill } from "../check.ts";
import { type Skill, SOUL } from "../skill.ts";
import { checkContextOf, type SkillToolOptions } from "./options.ts";
import { ranked } from "./rank.ts";

export function listTool(options: SkillToolOptions): Tool {
  const { skills } = options;
  return defineTool({
    name: "skill_list",
    description: "Your skills and reminders. With d, that one in full. With query, those that hold its words.",
    group: "skills",
    effect: "none",
    // Other authors' skills are listed only once the admin has approved their text.
    reads: ["private"],
    input: z.object({
      d: z.string().trim().optional(),
      query: z.string().trim().max(200).optional(),
      files: z.boolean().optional().describe("With d: list its files instead"),
    }),
    async run({ d, query, files }, { maxOutputBytes }) {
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
        offered: skill.offered || undefined,
        files: skill.files?.count,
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
        if (files) {
          const held = skill.files ? await (await skills.files.bundles()).open(skill.files, skill.author) : [];
          return { files: held.map(({ path, bytes }) => ({ path, bytes: bytes.length })) };
        }
        const { errors, warnings, next } = await checkSkill(skill, checkContextOf(options));
        const { template: content, llm, notify, timezone } = skill;
        const problems = [...errors, ...warnings];
        return { ...entry(skill), content, llm, notify, timezone, next_firings: next, warnings: problems };
      }
      let room = maxOutputBytes - 200;
      const wanted = query ? (await ranked(all, query)).map(({ skill }) => skill) : all;
      const shown = wanted.map(entry).filter((each) => {
        room -= byteLength(JSON.stringify(each)) + 1;
        return room >= 0;
      });
      return { skills: shown, ...(shown.length < wanted.length && { left_out: wanted.length - shown.length }) };
    },
  });
}
