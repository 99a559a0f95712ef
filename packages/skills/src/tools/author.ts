import { type Action, defineTool, type Tool } from "@didactyl/core";
import { plural } from "@didactyl/util";
import * as z from "zod";
import { type SkillDraft, skillDraftSchema } from "../draft.ts";
import { type Skill, SOUL } from "../skill.ts";
import type { SkillToolOptions } from "./options.ts";
import { checkDraft, saveSkill } from "./save.ts";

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
        'cron: "0 8 * * *" or "every 90 minutes". nostr-subscription: as for nostr_query, with kinds. chain: a skill\'s d. dm: {"from":"admin|wot|peer","prefix":"x:"}',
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
  const { skills } = options;
  const known = (d: string): Skill | undefined => skills.peek().own.find((skill) => skill.d === d);

  /** Checked first, so that the admin is never asked about a skill that would then be refused. */
  async function actionFor(draft: SkillDraft, base: Skill | undefined): Promise<Action> {
    const { skill } = await checkDraft(options, draft, base);
    const publishes = !skill.private && (base?.private ?? true);
    const shown = [
      skill.files && `Its ${plural(skill.files.count, "file")} can then be read by anyone too.`,
      draft.content === undefined && `Its text: ${skill.template}`,
    ];
    const detail = (publishes && shown.filter(Boolean).join("\n")) || undefined;
    return {
      effect: "control",
      reaches: skill.watch && skill.watch !== base?.watch ? [skill.watch] : undefined,
      detail,
      confirm: publishes ? "it makes a skill public, for anyone to read" : undefined,
    };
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
      run: (draft) => saveSkill(options, draft, { files: [] }),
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
      run: (draft) => saveSkill(options, draft, { files: [], isEdit: true }),
    }),
  ];
}
