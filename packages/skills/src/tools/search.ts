import { defineTool, type Tool } from "@didactyl/core";
import { parsePublicKey } from "@didactyl/signer-interface";
import { byteLength } from "@didactyl/util";
import * as z from "zod";
import { readCatalog } from "../catalog.ts";
import type { Skill } from "../skill.ts";
import type { SkillToolOptions } from "./options.ts";
import { ranked, topicsOf } from "./rank.ts";

/** Kept free for the fields around the hits. */
const FRAME_BYTES = 400;

/** Those that hold the most of the words, best first. */
async function matching(skills: Skill[], words: string): Promise<Skill[]> {
  const hits = await ranked(skills, words);
  const most = Math.max(...hits.map(({ found }) => found));
  return hits.flatMap(({ skill, found }) => (found === most ? skill : []));
}

export function searchTool({ host }: SkillToolOptions): Tool {
  function keyOf(text: string): string {
    const key = text === "me" ? host.pubkey : text === "admin" ? host.admin() : parsePublicKey(text);
    if (!key) throw new Error("I have no admin yet.");
    return key;
  }

  return defineTool({
    name: "skill_search",
    description: "Find public skills, first those that most of your admin's follows have adopted.",
    group: "skills",
    effect: "none",
    reads: ["foreign"],
    resumable: true,
    input: z.object({
      query: z.string().trim().max(200).optional().describe("Words"),
      tag: z.string().trim().max(100).optional(),
      author: z.string().trim().optional().describe('A key, "me" or "admin"'),
      limit: z.int().min(1).max(50).default(10),
    }),
    async run(input, call) {
      call.reads([]);
      const tag = input.tag?.replace(/^#/, "").toLowerCase();
      const author = input.author ? keyOf(input.author) : undefined;
      const { skills, adoptions, isWhole } = await readCatalog(host, { author, tag }, call.signal);
      const tagged = skills.filter((skill) => !tag || topicsOf(skill).includes(tag));
      const countOf = ({ address }: Skill): number => adoptions.get(address) ?? 0;
      const hits = (input.query ? await matching(tagged, input.query) : tagged).sort((a, b) => countOf(b) - countOf(a));

      let room = call.maxOutputBytes - FRAME_BYTES;
      const shown = hits
        .slice(0, input.limit)
        .map((skill) => ({
          address: skill.address,
          d: skill.d,
          author: skill.author,
          description: skill.description.slice(0, 200),
          triggers: skill.triggers.map(({ type, filter }) => ({ trigger: type, filter: filter.slice(0, 200) })),
          tools: skill.grant?.slice(0, 50).map((name) => name.slice(0, 64)),
          files: skill.files?.count,
          adoptions: countOf(skill),
        }))
        .filter((entry) => {
          const size = byteLength(JSON.stringify(entry)) + 1;
          if (size > room) return false;
          room -= size;
          return true;
        });
      if (shown.some((entry) => entry.author !== host.pubkey && !host.isAdmin(entry.author))) call.reads(["foreign"]);
      return {
        skills: shown,
        ...(shown.length < hits.length && { left_out: hits.length - shown.length }),
        ...(!isWhole && { incomplete: "Some relays did not answer." }),
      };
    },
  });
}
