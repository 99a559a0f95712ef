import { variablesIn } from "@didactyl/context";
import { checkArguments, type Registry, type Tool } from "@didactyl/core";
import { byteLength, messageOf } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import { loadCron } from "./cron.ts";
import { MAX_SKILL_BYTES, MAX_TEXT_BYTES, type Skill, SOUL } from "./skill.ts";
import { timeIn } from "./time.ts";

export type ToolFinder = Pick<Registry, "find" | "all">;

/** What a skill is checked against. `now` is in milliseconds. */
export interface CheckContext {
  tools: ToolFinder;
  adopted: readonly Skill[];
  timezone: string;
  now: number;
  /** Makes cron text that does not mean what it seems to a warning, not an error. */
  toleratesOddCron?: boolean;
}

export interface CheckResult {
  /** It would not work as written. */
  errors: string[];
  /** It would work, but maybe not as meant. */
  warnings: string[];
  /** The next times that it would fire, each with its zone. */
  next: string[];
}

/** A skill whose text goes in a bundle must still have room in its event for the text's start, and for more tags. */
const MAX_TAGS_BYTES = 8000;

const needsArguments = (tool: Tool): Promise<boolean> =>
  checkArguments(tool, "{}").then(
    () => false,
    () => true,
  );

async function variableFaults(
  skill: Skill,
  { tools, adopted }: CheckContext,
  isUnattended: boolean,
): Promise<string[]> {
  const granted = skill.grant?.map((name) => tools.find(name)) ?? [];
  const inProse = variablesIn(skill.template, { withCode: false });
  const faults = variablesIn(skill.template).map(async (name) => {
    const tool = tools.find(name);
    if (name === "message" || (!tool && name !== skill.d && adopted.some(({ d }) => d === name))) return [];
    if (!tool && !inProse.includes(name)) return [];
    if (!tool) return [`{{${name}}} will be empty: it is not "message", a tool, or another adopted skill.`];
    if ((typeof tool.effect === "string" && tool.effect !== "none") || (await needsArguments(tool))) {
      return [`{{${name}}} will be empty: only a tool that changes nothing and needs no arguments can be a variable.`];
    }
    const isClosed = (isUnattended || skill.grant) && !granted.includes(tool);
    return isClosed ? [`{{${name}}} will be empty unless ${name} is among the skill's tools.`] : [];
  });
  return (await Promise.all(faults)).flat();
}

/**
 * Checks a skill's triggers, tools and variables.
 *
 * @example
 * const { errors, next } = await checkSkill(skill, { tools, adopted: [], timezone: "UTC", now: Date.now() });
 */
export async function checkSkill(skill: Skill, context: CheckContext): Promise<CheckResult> {
  const { tools, adopted, timezone, now } = context;
  const errors = [...skill.problems];
  const warnings: string[] = [];
  const next: string[] = [];
  if (!skill.template.trim()) errors.push("Give it some content.");
  if (byteLength(skill.template) > MAX_TEXT_BYTES)
    return { errors: [`A skill's text holds ${MAX_TEXT_BYTES} bytes at most. Split it.`], warnings, next };
  const sizeOf = (value: unknown): number => byteLength(JSON.stringify(value));
  if (sizeOf(skill.body) > MAX_SKILL_BYTES && sizeOf(skill.body.tags) > MAX_TAGS_BYTES)
    return { errors: [`Its fields hold over ${MAX_TAGS_BYTES} bytes. Shorten them.`], warnings, next };
  const names = tools.all().map(({ name }) => name);
  for (const name of skill.grant?.filter((each) => !tools.find(each)) ?? []) {
    const hint = names.length > 0 ? ` The nearest is ${closest(name, names)}.` : "";
    errors.push(`There is no tool called ${name} here.${hint}`);
  }
  for (const trigger of skill.triggers) {
    if (trigger.type === "chain" && trigger.filter === skill.d) errors.push("A skill cannot follow itself.");
    else if (trigger.type === "chain" && !adopted.some(({ d }) => d === trigger.filter)) {
      warnings.push(`No adopted skill is called ${trigger.filter}, so the chain will not fire yet.`);
    } else if (trigger.type === "nostr-subscription" && trigger.events["#p"] && !trigger.events.kinds) {
      // A query without kinds is of posts, and whoever wrote the filter may expect that here.
      warnings.push('With no kinds it fires for reactions, zaps and encrypted DMs too. For notes, add "kinds":[1].');
    } else if (trigger.type === "at") next.push(timeIn(trigger.ms, timezone));
    else if (trigger.type === "cron") {
      try {
        const zone = skill.timezone ?? timezone;
        const cron = await loadCron(trigger.filter, zone);
        if (cron.misleading) (context.toleratesOddCron ? warnings : errors).push(cron.misleading);
        for (let count = 0, at = cron.next(now); count < 3; count++, at = cron.next(at)) next.push(timeIn(at, zone));
      } catch (error) {
        errors.push(messageOf(error));
      }
    }
  }
  if (skill.watch && !skill.triggers.some(({ type }) => type === "cron"))
    errors.push("A watch needs a cron trigger, which says when to look at the page.");
  if (skill.triggers.length === 0 && !skill.offered && skill.problems.length === 0 && skill.d !== SOUL)
    warnings.push(
      `It has no trigger${skill.description ? "" : " and no description"}, so it is used only where another skill includes it as {{${skill.d}}}.`,
    );
  const isUnattended = skill.triggers.some((each) => each.type !== "dm" || each.from === "peer");
  if (isUnattended && !skill.grant && !skill.verbatim && !skill.watch)
    warnings.push("It lists no tools, so its runs can only write text.");
  return { errors, warnings: [...warnings, ...(await variableFaults(skill, context, isUnattended))], next };
}
