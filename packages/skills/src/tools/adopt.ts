import { type Action, type DescribedValue, defineTool, type PackedFile, type Tool } from "@didactyl/core";
import { decodeNip19, type NostrEvent, parsePublicKey } from "@didactyl/signer-interface";
import { byteLength } from "@didactyl/util";
import * as z from "zod";
import { editList } from "../adoption.ts";
import { joinText } from "../bundles/long-text.ts";
import type { BundleReference } from "../bundles/reference.ts";
import { checkSkill } from "../check.ts";
import { readSkill } from "../codec.ts";
import { addressOf, MAX_TEXT_BYTES, parseAddress, type Skill, type SkillId, SOUL } from "../skill.ts";
import { checkContextOf, type SkillToolOptions } from "./options.ts";

/** An address, with its key in any form, or an naddr. Relay hints are not followed. */
function parseReference(text: string): SkillId | undefined {
  const decoded = decodeNip19(text);
  if (decoded?.type === "naddr") {
    return parseAddress(
      addressOf({ kind: decoded.data.kind, author: decoded.data.pubkey, d: decoded.data.identifier }),
    );
  }
  const [, kind, author, d] = /^(\d+):([^:]+):(.+)$/s.exec(text.trim()) ?? [];
  return author ? parseAddress(`${kind}:${parsePublicKey(author)}:${d}`) : undefined;
}

/** Each fact keeps to its line, and the text comes last, so that the author cannot make one pass for another. */
function detailOf(
  { triggers, grant, llm, watch, template, version, offered, description }: Skill,
  files: string[],
): string {
  const facts = [
    `Version: ${version.slice(0, 16)}`,
    `Triggers: ${triggers.map(({ type, filter }) => `${type} ${filter}`.trim()).join("; ") || "none"}`,
    `Tools: ${grant?.join(", ") || "none listed"}`,
    ...(watch ? [`Fetches: ${watch}`] : []),
    ...(llm ? [`Models: ${llm.join(", ")}`] : []),
    ...(offered ? [`Offered in every conversation as: ${description}`] : []),
    ...(files.length > 0 ? [`Files, which count as others' text: ${files.join(", ")}`] : []),
  ];
  return [...facts.map((fact) => fact.replaceAll("\n", " ")), "Text:", template].join("\n");
}

/** skill_adopt and skill_remove. */
export function adoptionTools(options: SkillToolOptions): Tool[] {
  const { host, skills } = options;
  /** By a call's arguments: the version that was shown for approval. That one is pinned, even if a newer one exists. */
  const judged = new WeakMap<object, NostrEvent>();

  function identify(text: string): SkillId {
    const { named, own } = skills.peek();
    const d = text.trim();
    const id = parseReference(text) ?? named.get(d) ?? own.find((skill) => skill.d === d);
    if (id) return id;
    throw new Error("That names no skill. Give KIND:PUBKEY:D, an naddr, or the d of one in skill_list.");
  }

  async function judge(input: { skill: string; version?: string }): Promise<Action> {
    const id = identify(input.skill);
    if (id.author === host.pubkey) return { effect: "control" };
    const event = await skills.pins.lookUp(id);
    if (input.version && !event.id.startsWith(input.version))
      throw new Error("Its author has changed it since that version, so it is not adopted. Review it again.");
    const skill = await readSkill(event, host.records);
    if (!skill) throw new Error("Its author has deleted it.");
    const open = async (bundle?: BundleReference): Promise<PackedFile[]> =>
      bundle ? (await skills.files.bundles()).open(bundle, id.author) : [];
    const whole = skill.rest ? joinText(skill, await open(skill.rest)) : skill;
    if (byteLength(whole.template) > MAX_TEXT_BYTES) throw new Error(`Its text is over ${MAX_TEXT_BYTES} bytes.`);
    const paths = (await open(skill.files)).map(({ path }) => path);
    judged.set(input, event);
    return { effect: "control", confirm: "it adopts someone else's skill", detail: detailOf(whole, paths) };
  }

  function describeSkill(text: string): DescribedValue[] {
    const { d, author } = identify(text);
    return [
      { label: "Skill", value: d },
      { label: "By", person: author },
    ];
  }

  const skill = z.string().describe("An address, an naddr, or the d of a known skill");
  return [
    defineTool({
      name: "skill_adopt",
      description: "Put a skill in force. Someone else's is pinned at its present version, until adopted again.",
      group: "skills",
      reads: [],
      input: z.object({
        skill,
        version: z.string().trim().toLowerCase().optional().describe("Adopt only if this is still its event id"),
      }),
      effect: judge,
      describe: ({ skill }) => ({
        summary: "put this skill in force",
        arguments: { skill: describeSkill(skill), version: "Only if its version is" },
      }),
      async run(input) {
        const id = identify(input.skill);
        const event = judged.get(input);
        if (event) await skills.pins.set(event);
        else if (id.author !== host.pubkey || (await skills.writer.read(id.d))?.kind !== id.kind)
          throw new Error("I have no such skill.");
        await editList(host.store, { add: addressOf(id) });
        const adopted = (await skills.snapshot()).adopted.find(({ address }) => address === addressOf(id));
        const check = adopted && (await checkSkill(adopted, checkContextOf(options)));
        const { errors = [], warnings = [], next = [] } = check ?? {};
        return { address: addressOf(id), next_firings: next, warnings: [...errors, ...warnings] };
      },
    }),
    defineTool({
      name: "skill_remove",
      description: "Take a skill or a reminder out of force. Your own stays stored unless delete is true.",
      group: "skills",
      effect: "control",
      reads: [],
      input: z.object({ skill: skill.optional(), d: z.string().optional(), delete: z.boolean().optional() }),
      describe: (input) => ({
        summary: input.delete ? "delete this skill" : "take this skill or reminder out of force",
        arguments: {
          [input.skill === undefined ? "d" : "skill"]: describeSkill(input.skill ?? input.d ?? ""),
          delete: [],
        },
      }),
      async run(input) {
        const id = identify(input.skill ?? input.d ?? "");
        if (id.author === host.pubkey && id.d === SOUL)
          throw new Error("The soul is always in force. Change it with skill_edit.");
        const isReminder = skills.peek().own.some(({ address, verbatim }) => verbatim && address === addressOf(id));
        await skills.remove(id, input.delete || isReminder ? "named" : undefined);
        return { removed: addressOf(id) };
      },
    }),
  ];
}
