// On relays, a bundle is cut into parts, each a record (NIP-78) that is named by the bundle's hash and its number. As
// records, they are mirrored, repaired, backed up and restored with the rest of the agent's state.

import { type Host, identifierOf, RECORD } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { union } from "@didactyl/util";
import { concatBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { sha256Of } from "./archive.ts";
import { type BundleReference, PART_PREFIX } from "./reference.ts";

/** In base64 this makes an event of under 64 KiB, the limit of many relays. */
export const PART_BYTES = 45_000;
/** A relay sends a whole answer at once, so only this many parts are asked for together. */
const PARTS_PER_QUERY = 20;

export function partNames({ sha256, size }: BundleReference): string[] {
  return Array.from({ length: Math.ceil(size / PART_BYTES) }, (_, index) => `${PART_PREFIX}${sha256}/${index}`);
}

export function partsOf(reference: BundleReference, sealed: Uint8Array): { d: string; content: string }[] {
  return partNames(reference).map((d, index) => ({
    d,
    content: base64.encode(sealed.subarray(index * PART_BYTES, (index + 1) * PART_BYTES)),
  }));
}

/** The bundle's bytes, if these pieces in base64 add up to its hash. */
export async function joined(
  { sha256 }: BundleReference,
  pieces: (string | undefined)[],
): Promise<Uint8Array | undefined> {
  let sealed: Uint8Array;
  try {
    sealed = concatBytes(...pieces.map((piece) => base64.decode(piece ?? "")));
  } catch {
    return undefined;
  }
  return (await sha256Of(sealed)) === sha256 ? sealed : undefined;
}

/** From the local copy of our own records. */
export function mirrored({ store }: Pick<Host, "store">, reference: BundleReference): Promise<Uint8Array | undefined> {
  return joined(
    reference,
    partNames(reference).map((d) => store.peek({ kind: RECORD, d })?.content),
  );
}

/** From our relays, and a few of the author's. */
export async function fetchParts(
  { transport, directory, pubkey }: Host,
  reference: BundleReference,
  author: string,
): Promise<Uint8Array | undefined> {
  const theirs = author === pubkey ? undefined : await directory.listsOf(author).catch(() => undefined);
  const relays = union(directory.searched(), theirs?.write.slice(0, 3));
  const names = partNames(reference);
  const events: NostrEvent[] = [];
  for (let at = 0; at < names.length; at += PARTS_PER_QUERY) {
    const filter = { kinds: [RECORD], authors: union([pubkey, author]), "#d": names.slice(at, at + PARTS_PER_QUERY) };
    const found = (await transport.query([filter], { relays })).events;
    if (found.length === 0) return undefined;
    events.push(...found);
  }
  return joined(
    reference,
    names.map((d) => events.find((event) => event.content && identifierOf(event) === d)?.content),
  );
}
