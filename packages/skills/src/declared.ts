import { triggerPairs } from "./trigger.ts";

/**
 * The triggers, tools and models that a skill's tags ask for, as they are written. Nothing is checked or left out, so
 * this is what to show a person who is deciding whether to adopt someone else's skill.
 *
 * @example
 * declaredIn([["trigger", "cron"], ["filter", "0 8 * * *"], ["tools", "nostr_post"]]);
 * // { triggers: [{ trigger: "cron", filter: "0 8 * * *" }], tools: ["nostr_post"], llm: [] }
 */
export function declaredIn(tags: string[][]): {
  triggers: { trigger: string; filter: string }[];
  tools: string[];
  llm: string[];
} {
  const valuesOf = (name: string): string[] => tags.flatMap(([tag, ...values]) => (tag === name ? values : []));
  const triggers = triggerPairs(tags).map(([trigger, filter]) => ({ trigger, filter }));
  return { triggers, tools: valuesOf("tools"), llm: valuesOf("llm") };
}
