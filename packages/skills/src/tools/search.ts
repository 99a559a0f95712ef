import { defineTool, type Tool } from "@didactyl/core";
import { tagValues } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { byteLength } from "@didactyl/util";
import * as z from "zod";
import { readCatalog } from "../catalog.ts";
import type { Skill } from "../skill.ts";
import type { SkillToolOptions } from "./options.ts";

const INDEXED_CHARACTERS = 2000;
/** Kept free for the fields around the hits. */
const FRAME_BYTES = 400;

const topicsOf = ({ body }: Skill): string[] => tagValues(body, "t").map((topic) => topic.toLowerCase());

/** Those that hold the most of the words, best first. It is done here, so the words reach no relay. */
async function matching(skills: Skill[], words: string): Promise<Skill[]> {
  const { default: MiniSearch } = await import("minisearch");
  const index = new MiniSearch({ fields: ["about", "text"] });
  index.addAll(
    skills.map((skill, id) => ({
      id,
      about: [skill.d, skill.description, ...topicsOf(skill)].join(" ").slice(0, INDEXED_CHARACTERS),
      text: skill.template.slice(0, INDEXED_CHARACTERS),
    })),
  );
  const hits = index.search(words, { prefix: true, boost: { about: 3 } });
  const most = Math.max(...hits.map(({ queryTerms }) => queryTerms.length));
  return hits.flatMap(({ id, queryTerms }) => (queryTerms.length === most && skills[id]) || []);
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
