import { identifierOf, RECORD } from "@didactyl/nostr";
import { eventSchema, type NostrEvent, type Signer } from "@didactyl/signer-interface";
import { type LocalStorage, parseJson } from "@didactyl/util";
import { base64 } from "@scure/base";
import * as z from "zod";
import { readSkill } from "../codec.ts";
import { PIN_PREFIX } from "../pins.ts";
import { PRIVATE_SKILL, PUBLIC_SKILL, type Skill } from "../skill.ts";
import { joined, partNames, partsOf } from "./parts.ts";
import { type BundleReference, bundlesIn } from "./reference.ts";
import { copyKey } from "./store.ts";

const pinSchema = z.object({ event: eventSchema });

interface Options {
  pubkey: string;
  signer: Signer;
  /** The skills' own part of the agent's storage, which has copies of what went to Blossom. */
  storage: Pick<LocalStorage, "get">;
  /** In seconds. */
  now: number;
  download(url: string): Promise<Uint8Array>;
}

/**
 * Signs, as the records that relays would hold, the bundles that the skills among `events` need and `events` lack.
 * `missing` names the skills for which that could not be done.
 *
 * @example
 * const { parts } = await bundlesAsEvents(events, { pubkey, signer, storage, now, download });
 */
export async function bundlesAsEvents(
  events: NostrEvent[],
  { pubkey, signer, storage, now, download }: Options,
): Promise<{ parts: NostrEvent[]; missing: string[] }> {
  const decrypt = async ({ content }: NostrEvent): Promise<string> =>
    (await signer.nip44?.decrypt(pubkey, content)) ?? "";
  const held = new Set(events.filter(({ kind, content }) => kind === RECORD && content).map(identifierOf));

  async function skillIn(event: NostrEvent): Promise<Skill | undefined> {
    if (event.kind === PRIVATE_SKILL || event.kind === PUBLIC_SKILL) return readSkill(event, { decrypt });
    if (event.kind !== RECORD || !event.content || !identifierOf(event).startsWith(PIN_PREFIX)) return undefined;
    return readSkill(pinSchema.parse(parseJson(await decrypt(event))).event, { decrypt });
  }

  async function bytesOf(reference: BundleReference, isOwn: boolean): Promise<Uint8Array | undefined> {
    let sealed = await joined(reference, [await storage.get(copyKey(reference))]);
    for (const server of isOwn ? (reference.servers ?? []) : []) {
      sealed ??= await download(`${server}/${reference.sha256}`).then(
        (bytes) => joined(reference, [base64.encode(bytes)]),
        () => undefined,
      );
    }
    return sealed;
  }

  const parts: NostrEvent[] = [];
  const missing: string[] = [];
  for (const event of events) {
    // What cannot be decrypted is backed up as it is.
    const skill = await skillIn(event).catch(() => undefined);
    for (const reference of bundlesIn(skill?.body.tags ?? [])) {
      if (!skill || partNames(reference).every((d) => held.has(d))) continue;
      const sealed = await bytesOf(reference, skill.author === pubkey);
      if (!sealed) missing.push(skill.d);
      for (const { d, content } of sealed ? partsOf(reference, sealed) : []) {
        parts.push(await signer.signEvent({ kind: RECORD, created_at: now, tags: [["d", d]], content }));
        held.add(d);
      }
    }
  }
  return { parts, missing };
}
