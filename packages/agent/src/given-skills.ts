// Skills that the program gives as an option. They are in force beside the stored ones, and are never stored.
import {
  checkSkill,
  draftSkill,
  nameFor,
  type Skill,
  type SkillDraft,
  type SkillSnapshot,
  type Skills,
  SOUL,
  skillDraftSchema,
} from "@didactyl/skills";
import { DidactylError } from "@didactyl/util";
import { checkedOption } from "./checked-option.ts";
import type { Uses } from "./services.ts";
import type { Toolbox } from "./tools/toolbox.ts";

export interface GivenSkills {
  /** The stored skills and the given ones. Of two with one name, the given one counts. */
  skills: Skills;
  /** Rejects if one would not work as written. */
  check(toolbox: Toolbox): Promise<void>;
}

export function withGivenSkills(
  { pubkey, people, clock, timezone, warn }: Uses<"pubkey" | "people" | "clock" | "timezone" | "warn">,
  stored: Skills,
  drafts: SkillDraft[],
): GivenSkills {
  const given = new Map<string, Skill>();
  for (const draft of drafts)
    checkedOption(`createAgent: skills: ${draft?.d}`, () => {
      const skill = draftSkill(skillDraftSchema.parse(draft), { me: pubkey, admin: people.admin() });
      if (given.has(skill.d)) throw new Error("Give each skill a name of its own.");
      if (skill.d === SOUL) throw new Error("Give the soul as the option `soul`.");
      if (skill.triggers.some(({ type }) => type === "at"))
        throw new Error("An `at` trigger removes its skill once it has fired, which cannot be done to this one.");
      given.set(skill.d, { ...skill, version: nameFor(JSON.stringify(skill.body)) });
    });

  /** The same object each time, since lists of skills are indexed by identity. */
  const merged = new WeakMap<SkillSnapshot, SkillSnapshot>();
  function over(snapshot: SkillSnapshot): SkillSnapshot {
    const ahead = (others: readonly Skill[]): Skill[] => [
      ...given.values(),
      ...others.filter(({ d }) => !given.has(d)),
    ];
    const both = merged.get(snapshot) ?? {
      ...snapshot,
      adopted: ahead(snapshot.adopted),
      own: ahead(snapshot.own),
      named: new Map([...snapshot.named, ...given]),
      listed: [...[...given.values()].map(({ address }) => address), ...snapshot.listed],
    };
    merged.set(snapshot, both);
    return both;
  }

  async function unlessGiven(d: string, change: () => Promise<void>): Promise<void> {
    if (given.has(d)) throw new DidactylError("setting_fixed", `The program that runs me has fixed the skill ${d}.`);
    await change();
  }
  const { writer } = stored;
  const snapshot = async (): Promise<SkillSnapshot> => over(await stored.snapshot());

  return {
    skills: {
      ...stored,
      snapshot,
      shelf: snapshot,
      peek: () => over(stored.peek()),
      onChange: (listener) => stored.onChange((next) => listener(over(next))),
      remove: (id, erase) =>
        id.author === pubkey ? unlessGiven(id.d, () => stored.remove(id, erase)) : stored.remove(id, erase),
      writer: {
        read: async (d) => given.get(d) ?? writer.read(d),
        write: (kind, d, ...rest) => unlessGiven(d, () => writer.write(kind, d, ...rest)),
        undo: (d) => unlessGiven(d, () => writer.undo(d)),
        erase: (skill, forever) => unlessGiven(skill.d, () => writer.erase(skill, forever)),
      },
    },
    async check(toolbox) {
      await toolbox.load();
      const context = {
        tools: toolbox.registry,
        adopted: over(stored.peek()).adopted,
        timezone: timezone(),
        now: clock.now(),
      };
      // A tool that a pack has yet to discover may be what a skill grants.
      const isGrantSure = !toolbox.packs.some(({ later }) => later);
      for (const skill of given.values()) {
        const { errors, warnings } = await checkSkill(
          isGrantSure ? skill : { ...skill, grant: skill.grant?.filter((name) => toolbox.registry.find(name)) },
          { ...context, toleratesOddCron: true },
        );
        if (errors.length > 0)
          throw new DidactylError("bad_option", `createAgent: skills: ${skill.d}: ${errors.join(" ")}`);
        for (const warning of warnings) warn("skill", `${skill.d}: ${warning}`);
      }
    },
  };
}
