import { tagValues } from "@didactyl/nostr";
import type { Skill } from "../skill.ts";

const INDEXED_CHARACTERS = 2000;

export const topicsOf = ({ body }: Skill): string[] => tagValues(body, "t").map((topic) => topic.toLowerCase());

/** Those that hold any of the words, best first, each with how many it holds. The words reach no relay. */
export async function ranked(skills: readonly Skill[], words: string): Promise<{ skill: Skill; found: number }[]> {
  const { default: MiniSearch } = await import("minisearch");
  const index = new MiniSearch({ fields: ["about", "text"] });
  index.addAll(
    skills.map((skill, id) => ({
      id,
      about: [skill.d, skill.description, ...topicsOf(skill)].join(" ").slice(0, INDEXED_CHARACTERS),
      text: skill.template.slice(0, INDEXED_CHARACTERS),
    })),
  );
  return index.search(words, { prefix: true, boost: { about: 3 } }).flatMap(({ id, queryTerms }) => {
    const skill = skills[id];
    return skill ? { skill, found: queryTerms.length } : [];
  });
}
