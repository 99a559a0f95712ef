import type { ModelParameters } from "@didactyl/core";
import type { Skill } from "./skill.ts";

/** The skills whose `dm` trigger matches, in order. A prefix is matched in any case, as phones capitalise it. */
export function matchDm(skills: readonly Skill[], from: "admin" | "wot" | "peer", text: string): Skill[] {
  const start = text.trimStart().slice(0, 500).toLowerCase();
  return skills.filter(({ triggers }) =>
    triggers.some((each) => each.type === "dm" && each.from === from && start.startsWith(each.prefix.toLowerCase())),
  );
}

/** What the matching skills ask of a run. */
export interface Terms {
  /** All that any of them grants. */
  granted: string[];
  /** Every one of them has a grant, so an attended run is narrowed to it too. */
  narrows: boolean;
  llm?: string[];
  notify?: Skill["notify"];
  parameters: ModelParameters;
}

/** The first skill that sets a parameter wins. */
export function termsOf(skills: readonly Skill[]): Terms {
  const first = <Value>(pick: (skill: Skill) => Value | undefined): Value | undefined =>
    skills.map(pick).find((value) => value !== undefined);
  const parameters = (["maxTokens", "temperature", "seed"] as const).flatMap((name) => {
    const value = first((skill) => skill.parameters[name]);
    return value === undefined ? [] : [[name, value]];
  });
  return {
    granted: [...new Set(skills.flatMap(({ grant }) => grant ?? []))],
    narrows: skills.length > 0 && skills.every(({ grant }) => grant),
    llm: first(({ llm }) => (llm?.length ? llm : undefined)),
    notify: first(({ notify }) => notify),
    parameters: Object.fromEntries(parameters),
  };
}
