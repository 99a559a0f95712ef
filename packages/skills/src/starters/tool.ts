import { defineTool, type Tool } from "@didactyl/core";
import { DidactylError, isFields, parseJson } from "@didactyl/util";
import * as z from "zod";
import { editList } from "../adoption.ts";
import { checkSkill } from "../check.ts";
import type { SkillDraft } from "../draft.ts";
import { MAX_TRIGGERS, type Skill } from "../skill.ts";
import { checkContextOf, type SkillToolOptions, warningsIfIdle } from "../tools/options.ts";
import { saveSkill } from "../tools/save.ts";
import type { Trigger } from "../trigger.ts";
import { dailyAt, searchesIn } from "./choices.ts";
import { STARTER_NAMES, STARTERS, type StarterName } from "./drafts.ts";

const NO_FOLLOWS =
  "I know of nobody whom you follow, so I will have nothing to tell until a relay gives me your follow list.";

const input = z.object({
  name: z.enum(STARTER_NAMES).optional().describe("Without one, it lists them"),
  time: z.string().max(50).optional().describe('digest, replies: a time of day, as "7:30"'),
  words: z.string().max(1000).optional().describe("alert: words to add, with commas between them"),
  off: z.boolean().optional().describe("Switch it off, or with words drop only those"),
});
type Input = z.output<typeof input>;
type Triggers = NonNullable<SkillDraft["triggers"]>;

const searchOf = (trigger: Trigger): string | undefined =>
  trigger.type === "nostr-subscription" ? trigger.events.search?.toLowerCase() : undefined;
const searchesOf = (triggers: Trigger[]): string[] => triggers.flatMap((trigger) => searchOf(trigger) ?? []);
const asWritten = ({ type, filter }: Trigger): Triggers[number] => ({ trigger: type, filter });
const refusal = (message: string): DidactylError => new DidactylError("bad_skill", message);

/** One trigger for each word, so that a new word leaves the others running. It watches whom the first one does. */
function withSearches(before: Trigger[], added: string[]): Triggers {
  const first = parseJson(before.find(searchOf)?.filter ?? "null");
  const filter = isFields(first) ? first : { kinds: [1, 1111, 30023], authors: ["admin_follows"] };
  const triggers = [
    ...before.map(asWritten),
    ...added.map((search) => ({ trigger: "nostr-subscription", filter: { ...filter, search } })),
  ];
  if (triggers.length > MAX_TRIGGERS)
    throw refusal(`An alert takes ${MAX_TRIGGERS} words at most. /alert off WORD drops one.`);
  return triggers;
}

/** skill_starter. Its `message` is written for the admin, as the slash commands answer with it. */
export function starterTool(options: SkillToolOptions): Tool {
  const { host, skills, tools } = options;
  const lacking = (name: StarterName): string | undefined =>
    STARTERS[name].draft.tools.find((tool) => !tools.find(tool));
  const inForce = (name: StarterName): Skill | undefined =>
    skills.peek().adopted.find(({ author, d }) => author === host.pubkey && d === STARTERS[name].draft.d);

  function list(): object {
    const starters = STARTER_NAMES.filter((name) => !lacking(name)).map((name) => {
      const { d, description } = STARTERS[name].draft;
      return { name, d, description, adopted: inForce(name) !== undefined };
    });
    const lines = starters.map(
      ({ name, description, adopted }) => `${STARTERS[name].example}${adopted ? " (on)" : ""}: ${description}`,
    );
    const message = [
      "Send one of these, and I will do it from then on:",
      ...lines,
      "I stay silent when there is nothing to tell. Add a time, as in /digest 7:30, or the word off.",
    ].join("\n");
    return { starters, message };
  }

  /** What it will do, and how to change that. */
  async function describe(name: StarterName, skill: Skill): Promise<string[]> {
    const { next, errors } = await checkSkill(skill, checkContextOf(options));
    const searches = searchesOf(skill.triggers).map((search) =>
      /^[^"]* [^"]*$/.test(search) ? `${search} (all of these in one note)` : search,
    );
    return [
      skill.description,
      ...(searches.length > 0 ? [`Words: ${searches.join(", ")}`] : []),
      ...(next[0] ? [`Next: ${next[0]}. If that is not your time zone, set it with /timezone.`] : []),
      ...errors,
      ...warningsIfIdle(host),
      ...(name !== "replies" && host.directory.follows().size === 0 ? [NO_FOLLOWS] : []),
      name === "alert"
        ? "/alert WORD adds a word, /alert off WORD drops one, and /alert off ends it."
        : `/${name} 7:30 changes the time, and /${name} off ends it.`,
    ].filter(Boolean);
  }

  /** The triggers that it is to have. Undefined keeps those that it has, and an empty list switches it off. */
  function triggersFor(
    name: StarterName,
    stored: Skill | undefined,
    { time, words, off }: Input,
  ): Triggers | undefined {
    if (name !== "alert") return off ? [] : time?.trim() ? [{ trigger: "cron", filter: dailyAt(time) }] : undefined;
    const asked = searchesIn(words ?? "");
    if (asked.length === 0) {
      if (off || stored?.triggers.length) return off ? [] : undefined;
      throw refusal("Say which words to watch for, as in: /alert ecash, lightning");
    }
    // The words of an alert that was switched off do not come back with new ones.
    const before = inForce(name)?.triggers ?? [];
    const known = searchesOf(before);
    const unknown = asked.filter((search) => !known.includes(search));
    if (!off) return unknown.length > 0 ? withSearches(before, unknown) : undefined;
    if (unknown.length > 0)
      throw refusal(`I do not watch for ${unknown.join(", ")}. My words: ${known.join(", ") || "none"}`);
    return before.filter((trigger) => !asked.includes(searchOf(trigger) ?? "")).map(asWritten);
  }

  async function change(name: StarterName, choices: Input): Promise<object> {
    const { draft } = STARTERS[name];
    const { d } = draft;
    const wasOn = inForce(name);
    const stored = await skills.writer.read(d);
    const triggers = triggersFor(name, stored, choices);
    if (triggers?.length === 0) {
      if (wasOn) await skills.remove(wasOn);
      return { d, adopted: false, message: wasOn ? `${d} is off. /${name} brings it back.` : `${d} is already off.` };
    }
    if (!stored && lacking(name)) throw refusal(`That needs the tool ${lacking(name)}, which I do not have.`);
    // What the admin has edited stays as it is.
    if (!stored) await saveSkill(options, { ...draft, triggers }, { files: [] });
    else if (triggers) await saveSkill(options, { d, triggers }, { files: [], isEdit: true });
    if (stored && !wasOn) await editList(host.store, { add: stored.address });
    await skills.snapshot();
    const skill = inForce(name);
    if (!skill) throw new Error(`${d} is stored, but not yet in force. Try again.`);
    const state = wasOn?.version === skill.version ? "already on" : "on";
    return { d, adopted: true, message: [`The skill ${d} is ${state}.`, ...(await describe(name, skill))].join("\n") };
  }

  return defineTool({
    name: "skill_starter",
    description:
      "Switch a ready-made skill on or off. digest: the admin's feed, each morning. alert: at once, when someone " +
      "they follow posts one of their words. replies: their replies and zaps, each evening.",
    group: "skills",
    reads: ["private"],
    resumable: true,
    input,
    effect: ({ name }) => ({ effect: name ? "control" : "none" }),
    describe: ({ off }) => ({
      summary: `switch this ready-made skill ${off ? "off" : "on"}`,
      arguments: { name: "Skill", time: "Every day at", words: "Words", off: [] },
    }),
    async run(choices) {
      await skills.snapshot();
      return choices.name ? change(choices.name, choices) : list();
    },
  });
}
