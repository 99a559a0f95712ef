// What does not fit in a skill's event goes in a bundle: its files in one, and the rest of a long text in another.
//
// A bundle is an archive, compressed and encrypted (archive.ts), and kept on relays or Blossom servers (store.ts). A tag
// of the skill holds its hash and its key. So the files are as private as the skill is, and a signed version of a skill
// fixes every byte of them.

import { parseJson } from "@didactyl/util";
import * as z from "zod";

export const FILES_TAG = "files_bundle";
export const TEXT_TAG = "text_bundle";
/** Ends the part of a long text that is in the event, for programs that know no bundles. */
export const CONTINUED = "\n\n[The rest of this text is stored apart.]";
/** The start of the names of the records that hold bundles. */
export const PART_PREFIX = "didactyl/bundle/";
/** After compression. */
export const MAX_BUNDLE_BYTES = 10_000_000;

const hex = z.string().regex(/^[0-9a-f]{64}$/);
const referenceSchema = z.object({
  version: z.literal(1),
  /** Of the bytes that are stored. */
  sha256: hex,
  size: z.int().min(1).max(MAX_BUNDLE_BYTES),
  key: hex,
  /** Of the archive before compression, which tells whether the same files are imported again. */
  contents: hex,
  count: z.int().min(1),
  /** The Blossom servers that took it. Without any, it is on its author's relays. */
  servers: z.array(z.string()).max(8).optional(),
});

/** Says where a bundle is, and how to check and open it. */
export type BundleReference = z.output<typeof referenceSchema>;

export const parseReference = (json: string): BundleReference | undefined =>
  referenceSchema.safeParse(parseJson(json)).data;

export function bundlesIn(tags: string[][]): BundleReference[] {
  return tags.flatMap(([name, json = ""]) => ((name === FILES_TAG || name === TEXT_TAG) && parseReference(json)) || []);
}
