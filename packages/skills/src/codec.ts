import { type Body, identifierOf, type Records, withoutLineage } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import * as z from "zod";
import { PRIVATE_SKILL, PUBLIC_SKILL, parseSkill, type Skill, type SkillBody } from "./skill.ts";

/** Matches NIP-44 ciphertext, by its version byte in base64, and NIP-04's. Anything else is a plain body. */
const CIPHERTEXT = /^(A[g-v][A-Za-z0-9+/]{128,}={0,2}|[A-Za-z0-9+/=]+\?iv=[A-Za-z0-9+/=]+)$/;

const envelopeSchema = z.looseObject({
  content: z.union([z.string(), z.looseObject({}).transform((json) => JSON.stringify(json))]),
  private_tags: z.array(z.array(z.string())).default([]),
});

const withoutD = (tags: string[][]): string[][] => withoutLineage(tags).filter(([name]) => name !== "d");

export function isEncrypted({ kind, content }: NostrEvent): boolean {
  return kind !== PUBLIC_SKILL && CIPHERTEXT.test(content);
}

async function opened(
  event: NostrEvent,
  records: Pick<Records, "decrypt">,
): Promise<{ body: SkillBody; envelope?: object }> {
  if (event.kind === PUBLIC_SKILL) return { body: { content: event.content, tags: withoutD(event.tags) } };
  const text = isEncrypted(event) ? await records.decrypt(event) : event.content;
  const envelope = envelopeSchema.safeParse(parseJson(text)).data;
  const tags = withoutD([...(envelope?.private_tags ?? []), ...event.tags]);
  return { body: { content: envelope?.content ?? text, tags }, envelope };
}

/** Undefined for a deleted skill, which is an event with no content. Rejects if it cannot be decrypted. */
export async function readSkill(event: NostrEvent, records: Pick<Records, "decrypt">): Promise<Skill | undefined> {
  if (!event.content) return undefined;
  const { body } = await opened(event, records);
  return parseSkill({ kind: event.kind, author: event.pubkey, d: identifierOf(event) }, event.id, body);
}

/** What to publish in place of `current`. Of a private skill, only `d` is in the clear. */
export async function encodeSkill(
  kind: number,
  body: SkillBody,
  current: NostrEvent | undefined,
  records: Records,
): Promise<Body> {
  const tags = body.tags.map((tag) =>
    tag[0] === "scope" ? ["scope", kind === PRIVATE_SKILL ? "private" : "public"] : tag,
  );
  if (kind !== PRIVATE_SKILL) return { content: body.content, tags };
  const envelope = current?.content ? (await opened(current, records)).envelope : {};
  return {
    tags: [],
    content: await records.encrypt(JSON.stringify({ ...envelope, content: body.content, private_tags: tags })),
  };
}
