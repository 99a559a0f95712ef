import { type Action, defineTool, type Tool } from "@didactyl/core";
import * as z from "zod";
import { editList } from "../adoption.ts";
import { checkSkill } from "../check.ts";
import { applyDraft, draftSkill, type KeyAliases, type SkillDraft, skillDraftSchema } from "../draft.ts";
import { PUBLIC_SKILL, type Skill, SOUL } from "../skill.ts";
import { checkContextOf, type SkillToolOptions, warningsIfIdle } from "./options.ts";

const text = { type: "string" };
/** What the model is shown. It goes with every request, so it is shorter than the schema that checks the input. */
const BRIEF_PARAMETERS = {
  properties: {
    d: { ...text, description: "Short name" },
    content: { ...text, description: "Markdown instructions for the run. {{message}} is its input" },
    description: text,
    trigger: { enum: ["dm", "cron", "nostr-subscription", "chain", "webhook"] },
    filter: {
      ...text,
      description:
        'cron: "0 8 * * *" or "every 90 minutes". nostr-subscription: {"kinds":[1],"#p":["me"]}. chain: a skill\'s d. dm: {"from":"admin|wot|peer","prefix":"x:"}',
    },
    tools: { ...text, description: "All that its runs may call, as nostr_query,nostr_post. Omit for dm" },
    notify: { enum: ["admin", "none"], description: "DM you the final text; default for cron" },
    watch: { ...text, description: "URL: cron runs only if it changed" },
    timezone: text,
    llm: text,
    private: { type: "boolean" },
  },
  required: ["d", "content"],
};

const KEEPS_NO_STATE =
  "Each run starts afresh. If it must know what earlier ones did, add skill_state_save to its tools.";

/** How an approval question names a draft's fields. */
const LABELS = {
  d: "Name",
  description: "Description",
  trigger: "Started by",
  filter: "When",
  watch: "Page to watch",
  tools: "Tools that it may use",
  notify: "Reports to",
  timezone: "Time zone",
  llm: "Model",
  private: "Private",
  content: "Instructions",
};

/** skill_create and skill_edit. */
export function authoringTools(options: SkillToolOptions): Tool[] {
  const { host, skills } = options;
  const keys = (): KeyAliases => ({ me: host.pubkey, admin: host.admin() });
  const known = (d: string): Skill | undefined => skills.peek().own.find((skill) => skill.d === d);

  /** `base` is the version that the draft changes. Without one it stands alone. */
  async function checked(draft: SkillDraft, base: Skill | undefined): Promise<{ skill: Skill; report: object }> {
    const skill = draftSkill(draft, keys(), base);
    if (/\bnsec1[a-z\d]{58}/i.test(JSON.stringify(skill.body)))
      throw new Error("Nothing was stored: it holds a secret key.");
    const { errors, warnings, next } = await checkSkill(skill, checkContextOf(options));
    // What was already wrong, such as a tool of another runtime, must not block an edit.
    const earlier = base ? (await checkSkill(base, checkContextOf(options))).errors : [];
    const fresh = errors.filter((error) => !earlier.includes(error));
    if (fresh.length > 0) throw new Error(`Nothing was stored. ${fresh.join(" ")}`);
    const needsRuntime = skill.triggers.some(({ type }) => type !== "dm" && type !== "chain");
    const all = [...errors, ...warnings, ...(needsRuntime ? warningsIfIdle(host) : [])];
    const note =
      needsRuntime && !skill.watch && !skill.grant?.includes("skill_state_save") ? KEEPS_NO_STATE : undefined;
    return {
      skill,
      report: { ...(next.length > 0 && { next_firings: next }), ...(all.length > 0 && { warnings: all }), note },
    };
  }

  /** Checked first, so that the admin is never asked about a skill that would then be refused. */
  async function actionFor(draft: SkillDraft, base: Skill | undefined): Promise<Action> {
    const { skill } = await checked(draft, base);
    const publishes = !skill.private && (base?.private ?? true);
    const detail = publishes && draft.content === undefined ? `Its text: ${skill.template}` : undefined;
    return {
      effect: "control",
      reaches: skill.watch && skill.watch !== base?.watch ? [skill.watch] : undefined,
      detail,
      confirm: publishes ? "it makes a skill public, for anyone to read" : undefined,
    };
  }

  async function save(draft: SkillDraft, isEdit: boolean): Promise<object> {
    const before = await skills.writer.read(draft.d);
    const base = isEdit ? (before ?? (draft.d === SOUL ? skills.peek().soul : undefined)) : undefined;
    if (isEdit && !base && draft.d !== SOUL)
      throw new Error(`I have no skill of my own called ${draft.d}. skill_list names them.`);
    const { skill, report } = await checked(
      draft,
      base?.kind === before?.kind ? base : base && { ...base, private: true },
    );
    await skills.writer.write(skill.kind, draft.d, (current) =>
      applyDraft(isEdit ? (current ?? base)?.body : undefined, draft, keys()),
    );
    const moved = before && before.kind !== skill.kind ? before : undefined;
    const isListed = skills.peek().listed.includes(before?.address ?? "");
    if (isEdit ? moved && isListed : draft.d !== SOUL || isListed)
      await editList(host.store, { add: skill.address, remove: moved?.address });
    if (moved) await skills.writer.erase(moved);
    const { listed } = await skills.snapshot();
    const replaced = !isEdit && before ? { replaced: true } : {};
    const adopted = draft.d === SOUL || listed.includes(skill.address);
    return { address: skill.address, private: skill.kind !== PUBLIC_SKILL, adopted, ...replaced, ...report };
  }

  const common = { group: "skills", reads: [], resumable: true } satisfies Partial<Tool>;
  return [
    defineTool({
      ...common,
      name: "skill_create",
      description:
        "Learn a standing instruction or routine, in force at once. Tell the admin the firing times with their zone.",
      core: true,
      input: skillDraftSchema.extend({ content: z.string() }),
      parameters: BRIEF_PARAMETERS,
      effect: (draft) => actionFor(draft, undefined),
      describe: ({ d }) => ({
        summary: known(d) || d === SOUL ? "replace this skill of mine" : "learn this skill, in force at once",
        arguments: LABELS,
      }),
      run: (draft) => save(draft, false),
    }),
    defineTool({
      ...common,
      name: "skill_edit",
      description:
        'Change one of your own skills. Fields are as in skill_create: those left out stay, and "" removes one. ' +
        'The skill "soul" is your personality. content replaces the whole text, so read it first with skill_list.',
      input: skillDraftSchema,
      effect: (draft) => actionFor(draft, known(draft.d)),
      describe: () => ({ summary: "change this skill of mine", arguments: LABELS }),
      run: (draft) => save(draft, true),
    }),
  ];
}
