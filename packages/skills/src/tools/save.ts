// Checks and stores a draft of one of our own skills, for skill_create, skill_edit and imports alike.

import type { PackedFile } from "@didactyl/core";
import { byteLength, DidactylError } from "@didactyl/util";
import { editList } from "../adoption.ts";
import { splitText } from "../bundles/long-text.ts";
import { type BundleReference, FILES_TAG, TEXT_TAG } from "../bundles/reference.ts";
import { checkSkill } from "../check.ts";
import { applyDraft, draftSkill, type KeyAliases, type SkillDraft } from "../draft.ts";
import { holdsSecretKey } from "../file/secret-key.ts";
import { EXTRA, MAX_SKILL_BYTES, PUBLIC_SKILL, type Skill, type SkillBody, SOUL } from "../skill.ts";
import { checkContextOf, type SkillToolOptions, warningsAboutTriggers } from "./options.ts";

const KEEPS_NO_STATE =
  "Each run starts afresh. If it must know what earlier ones did, add skill_state_save to its tools.";

/** What a skill's folder holds besides the draft. */
export interface Contents {
  files: PackedFile[];
  /** Fields of the front matter that have no effect here. */
  extra?: Record<string, unknown>;
}

/** What came of storing a skill. */
export interface SavedSkill {
  address: string;
  private: boolean;
  adopted: boolean;
  replaced?: boolean;
  /** The next times that it fires, each with its zone. */
  next_firings?: string[];
  warnings?: string[];
  /** Advice for whoever wrote it. */
  note?: string;
}

const needsRuntime = ({ triggers }: Skill): boolean => triggers.some(({ type }) => type !== "dm" && type !== "chain");
const keysOf = ({ host }: SkillToolOptions): KeyAliases => ({ me: host.pubkey, admin: host.admin() });
const refusal = (reason: string): DidactylError => new DidactylError("bad_skill", `Nothing was stored${reason}`);

/** `base` is the version that the draft changes. Without one it stands alone. */
export async function checkDraft(
  options: SkillToolOptions,
  draft: SkillDraft,
  base: Skill | undefined,
): Promise<{ skill: Skill; next: string[]; warnings: string[] }> {
  const skill = draftSkill(draft, keysOf(options), base);
  if (holdsSecretKey(JSON.stringify(skill.body))) throw refusal(": it holds a secret key.");
  const { errors, warnings, next } = await checkSkill(skill, checkContextOf(options));
  // What was already wrong, such as a tool of another runtime, must not block an edit.
  const earlier = base ? (await checkSkill(base, checkContextOf(options))).errors : [];
  const fresh = errors.filter((error) => !earlier.includes(error));
  if (fresh.length > 0) throw refusal(`. ${fresh.join(" ")}`);
  return {
    skill,
    next,
    warnings: [...errors, ...warnings, ...warningsAboutTriggers(options.host, skill)],
  };
}

/** Stores what does not fit in the skill's event. Gives the tags that refer to it, and the text that is left. */
async function storeApart(
  { skills }: SkillToolOptions,
  skill: Skill,
  { files, extra = {} }: Contents,
  before: Skill | undefined,
): Promise<{ tags: string[][]; start?: string; notes: string[] }> {
  const tags = Object.keys(extra).length > 0 ? [[EXTRA, JSON.stringify(extra)]] : [];
  const notes: string[] = [];
  const leaking = files.find(({ bytes }) => holdsSecretKey(bytes));
  if (leaking) throw refusal(`: ${leaking.path} holds a secret key.`);
  if (holdsSecretKey(JSON.stringify(extra))) throw refusal(": it holds a secret key.");
  async function bundle(name: string, packed: PackedFile[], current: BundleReference | undefined): Promise<void> {
    const stored = await (await skills.files.bundles()).put(packed, current);
    tags.push([name, JSON.stringify(stored.reference)]);
    notes.push(...stored.notes);
  }
  if (files.length > 0) await bundle(FILES_TAG, files, before?.files);
  if (byteLength(JSON.stringify({ ...skill.body, tags: [...skill.body.tags, ...tags] })) <= MAX_SKILL_BYTES)
    return { tags, notes };
  const { start, rest } = splitText(skill.template);
  await bundle(TEXT_TAG, rest, before?.rest);
  return { tags, start, notes };
}

/** An edit keeps the skill's files. Otherwise `contents` takes their place. */
export async function saveSkill(
  options: SkillToolOptions,
  draft: SkillDraft,
  { isEdit = false, ...contents }: Contents & { isEdit?: boolean },
): Promise<SavedSkill> {
  const { host, skills } = options;
  const before = await skills.writer.read(draft.d);
  const base = isEdit ? (before ?? (draft.d === SOUL ? skills.peek().soul : undefined)) : undefined;
  if (isEdit && !base && draft.d !== SOUL)
    throw new Error(`I have no skill of my own called ${draft.d}. skill_list names them.`);
  const { skill, next, warnings } = await checkDraft(
    options,
    draft,
    base?.kind === before?.kind ? base : base && { ...base, private: true },
  );
  const apart = await storeApart(options, skill, contents, before);
  await skills.writer.write(skill.kind, draft.d, (current): SkillBody => {
    const { content, tags } = applyDraft(isEdit ? (current ?? base)?.body : undefined, draft, keysOf(options));
    const kept = tags.filter(([name]) => !apart.tags.some(([added]) => added === name));
    return { content: apart.start ?? content, tags: [...kept, ...apart.tags] };
  });
  const moved = before && before.kind !== skill.kind ? before : undefined;
  const isListed = skills.peek().listed.includes(before?.address ?? "");
  if (isEdit ? moved && isListed : draft.d !== SOUL || isListed)
    await editList(host.store, { add: skill.address, remove: moved?.address });
  if (moved) await skills.writer.erase(moved);
  const { listed } = await skills.snapshot();
  const lostFiles = !isEdit && before?.files && contents.files.length === 0;
  const all = [
    ...warnings,
    ...apart.notes,
    ...(lostFiles
      ? [`The version before had files, and this one has none. /skills undo ${draft.d} brings it back.`]
      : []),
  ];
  return {
    address: skill.address,
    private: skill.kind !== PUBLIC_SKILL,
    adopted: draft.d === SOUL || listed.includes(skill.address),
    ...(!isEdit && before && { replaced: true }),
    ...(next.length > 0 && { next_firings: next }),
    ...(all.length > 0 && { warnings: all }),
    ...(needsRuntime(skill) && !skill.watch && !skill.grant?.includes("skill_state_save") && { note: KEEPS_NO_STATE }),
  };
}
