import type { ModelParameters } from "@didactyl/core";
import { tagValue } from "@didactyl/nostr";
import { isFields, messageOf, parseJson } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type BundleReference, CONTINUED, FILES_TAG, parseReference, TEXT_TAG } from "./bundles/reference.ts";
import { parseTrigger, type Trigger, triggerPairs } from "./trigger.ts";

export const PUBLIC_SKILL = 31123;
export const PRIVATE_SKILL = 31124;
/** The name of the skill that holds the agent's personality. It is always in force. */
export const SOUL = "soul";
/** The tag in which the soul keeps the hash of the seed file that it was last taken from. */
export const SEEDED = "seeded";
/** The tag of a skill that is only for others to include, so that it is not offered by its description. */
export const UNLISTED = "unlisted";
/** The tag that keeps, as JSON, those fields of a skill file that have no effect here. */
export const EXTRA = "front_matter";
export const MAX_EXTRA_BYTES = 4000;
/** The limit for a skill's text. What does not fit in its event goes in a bundle. */
export const MAX_TEXT_BYTES = 200_000;
/** The limit for a skill's event, with its tags. It leaves room for a pin, or an earlier version, to fit in one record. */
export const MAX_SKILL_BYTES = 30_000;
export const MAX_TRIGGERS = 10;

/** A skill's text and tags, decrypted, and without its `d`. */
export interface SkillBody {
  content: string;
  tags: string[][];
}

export interface SkillId {
  kind: number;
  author: string;
  d: string;
}

export interface Skill extends SkillId {
  /** KIND:PUBKEY:D */
  address: string;
  /** The id of the event. */
  version: string;
  private: boolean;
  description: string;
  template: string;
  triggers: Trigger[];
  /** The tools that its runs may call. Undefined without a `tools` tag, which differs from an empty list. */
  grant?: string[];
  llm?: string[];
  notify?: "admin" | "none";
  timezone?: string;
  /** The address of a page. Its schedule then starts a run only when the page has changed. */
  watch?: string;
  parameters: ModelParameters;
  /** Its text goes to the admin as it is, with no model. */
  verbatim: boolean;
  /** It has a description and no trigger, so the model is told of it and loads it when it is wanted. */
  offered?: boolean;
  files?: BundleReference;
  /** Holds the rest of a long text. In a snapshot, `template` is the whole. */
  rest?: BundleReference;
  /** The fields of its file that have no effect here, such as `license`. */
  extra?: Record<string, unknown>;
  /** Parts that were ignored, and why. */
  problems: string[];
  body: SkillBody;
}

const recipientSchema = z.enum(["admin", "none"]);
const notifySchema = z.string().toLowerCase().pipe(recipientSchema);
const watchSchema = z
  .string()
  .max(2000)
  .regex(/^(https?:\/\/|(?=[^/]*\.))(\[[\da-f:]+\]|[^\s/:@]+)(:\d+)?([/?#]\S*)?$/i);
const jsonBodySchema = z.looseObject({
  template: z.string(),
  description: z.string().optional().catch(undefined),
});

export function jsonBodyOf(content: string): z.output<typeof jsonBodySchema> | undefined {
  if (!content.trimStart().startsWith("{")) return undefined;
  return jsonBodySchema.safeParse(parseJson(content.trimStart())).data;
}

export function addressOf({ kind, author, d }: SkillId): string {
  return `${kind}:${author}:${d}`;
}

export function parseAddress(address: string): SkillId | undefined {
  const [, kind, author, d] = /^(3112[34]):([0-9a-f]{64}):(.+)$/s.exec(address) ?? [];
  return author && d ? { kind: Number(kind), author, d } : undefined;
}

/**
 * A short ASCII name for any text, for the keys of records and rows.
 *
 * @example
 * await storage.write({ [`fired/${nameFor(skill.address)}`]: "true" });
 */
export function nameFor(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text))).slice(0, 32);
}

function listIn(tags: string[][], name: string, separator: RegExp): string[] | undefined {
  const found = tags.filter(([key]) => key === name);
  const values = found.flatMap(([, ...rest]) => rest.flatMap((value) => value.split(separator)));
  return found.length > 0 ? values.map((value) => value.trim()).filter(Boolean) : undefined;
}

/** Never throws: what is broken is left out and named in `problems`. */
export function parseSkill(id: SkillId, version: string, body: SkillBody): Skill {
  const problems: string[] = [];
  const json = jsonBodyOf(body.content);

  function setting<Value>(name: string, schema: z.ZodType<Value>, wanted: string): Value | undefined {
    const text = tagValue(body, name)?.trim();
    const result = text ? schema.safeParse(text) : undefined;
    if (result?.error) problems.push(`${name} must be ${wanted}.`);
    return result?.data;
  }

  function bundle(name: string): BundleReference | undefined {
    const json = tagValue(body, name);
    const reference = json === undefined ? undefined : parseReference(json);
    if (json !== undefined && !reference) problems.push(`Its ${name} is in a form that I do not know.`);
    return reference;
  }

  const pairs = triggerPairs(body.tags);
  if (pairs.length > MAX_TRIGGERS) problems.push(`Only the first ${MAX_TRIGGERS} triggers count.`);
  const triggers = pairs.slice(0, MAX_TRIGGERS).flatMap(([type, filter]) => {
    try {
      return [parseTrigger(type, filter)];
    } catch (error) {
      problems.push(`The trigger ${JSON.stringify(type.slice(0, 30))} is broken: ${messageOf(error)}.`);
      return [];
    }
  });
  const number = z.coerce.number();
  const has = (tag: string): boolean => body.tags.some(([name]) => name === tag);
  const description = tagValue(body, "description") ?? json?.description ?? "";
  const extra = parseJson(tagValue(body, EXTRA) ?? "null");
  return {
    ...id,
    address: addressOf(id),
    version,
    private: id.kind === PRIVATE_SKILL,
    description,
    template: json?.template ?? body.content,
    triggers,
    grant: listIn(body.tags, "tools", /[\s,]+/),
    llm: listIn(body.tags, "llm", /,/),
    notify: setting("notify", notifySchema, "admin or none"),
    timezone: tagValue(body, "timezone")?.trim() || undefined,
    watch: setting("watch", watchSchema, "a web address, with no user name or password"),
    parameters: {
      maxTokens: setting("max_tokens", number.int().positive(), "a whole number over 0"),
      temperature: setting("temperature", number.min(0).max(2), "a number from 0 to 2"),
      seed: setting("seed", number.int(), "a whole number"),
    },
    verbatim: has("verbatim"),
    offered: description.trim() !== "" && pairs.length === 0 && id.d !== SOUL && !has(UNLISTED),
    files: bundle(FILES_TAG),
    // A program that knows no bundles may have replaced the text, and kept the tag.
    rest: body.content.endsWith(CONTINUED) ? bundle(TEXT_TAG) : undefined,
    extra: isFields(extra) ? extra : undefined,
    problems,
    body,
  };
}
