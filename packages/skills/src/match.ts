import type { ModelParameters } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { Skill } from "./skill.ts";

/** The positions of skills in their list, by the length of a trigger's prefix and then by "SENDER PREFIX". */
type PrefixIndex = Map<number, Map<string, number[]>>;

const indexes = new WeakMap<readonly Skill[], PrefixIndex>();

function indexOf(skills: readonly Skill[]): PrefixIndex {
  const index: PrefixIndex = new Map();
  for (const [position, { d, triggers, offered }] of skills.entries()) {
    for (const trigger of offered ? [{ type: "dm", from: "admin", prefix: `${d}:` } as const] : triggers) {
      if (trigger.type !== "dm") continue;
      const prefix = trigger.prefix.toLowerCase();
      const sameLength = index.get(prefix.length) ?? new Map<string, number[]>();
      const key = `${trigger.from} ${prefix}`;
      index.set(prefix.length, sameLength.set(key, [...(sameLength.get(key) ?? []), position]));
    }
  }
  return index;
}

/**
 * The skills whose `dm` trigger matches, in order. A prefix is matched in any case, as phones capitalise it.
 * An offered skill matches the admin's messages that begin with its name and a colon.
 * A list is indexed when it is first seen, so it must not change afterwards.
 *
 * @example
 * const matching = matchDm(skills.peek().adopted, "admin", "Spell: neccessary");
 */
export function matchDm(skills: readonly Skill[], from: "admin" | "wot" | "peer", text: string): Skill[] {
  const start = text.trimStart().slice(0, 500).toLowerCase();
  const index = indexes.get(skills) ?? indexOf(skills);
  indexes.set(skills, index);
  const found = [...index].flatMap(([length, sameLength]) => sameLength.get(`${from} ${start.slice(0, length)}`) ?? []);
  const positions = union(found).sort((a, b) => a - b);
  return positions.flatMap((position) => skills[position] ?? []);
}

/** What the matching skills ask of a run. */
export interface RunTerms {
  /** All that any of them grants. */
  granted: string[];
  /** Every one of them lists its tools, so even a run that the admin started is limited to `granted`. */
  narrows: boolean;
  llm?: string[];
  notify?: Skill["notify"];
  parameters: ModelParameters;
}

/**
 * Combines what several skills ask of one run. For each setting, the first skill that has it wins.
 *
 * @example
 * const { granted, llm, parameters } = termsOf(matchDm(skills.peek().adopted, "admin", text));
 */
export function termsOf(skills: readonly Skill[]): RunTerms {
  const first = <Value>(pick: (skill: Skill) => Value | undefined): Value | undefined =>
    skills.map(pick).find((value) => value !== undefined);
  const parameters = (["maxTokens", "temperature", "seed"] as const).flatMap((name) => {
    const value = first((skill) => skill.parameters[name]);
    return value === undefined ? [] : [[name, value]];
  });
  return {
    granted: union(...skills.map(({ grant }) => grant)),
    narrows: skills.length > 0 && skills.every(({ grant }) => grant),
    llm: first(({ llm }) => (llm?.length ? llm : undefined)),
    notify: first(({ notify }) => notify),
    parameters: Object.fromEntries(parameters),
  };
}
