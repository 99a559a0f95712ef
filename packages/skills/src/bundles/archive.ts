// A bundle's bytes. The archive is one line of JSON that lists the files, and then each file's bytes in that order. It
// is compressed with gzip, and encrypted with AES-GCM under a key that is used for nothing else.

import type { PackedFile } from "@didactyl/core";
import { DidactylError, parseJson } from "@didactyl/util";
import { bytesToHex, concatBytes, hexToBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { MAX_FILES, MAX_FILES_BYTES, pathFault } from "../file/limits.ts";

/** Room for the list of files. */
const MAX_LIST_BYTES = 1_000_000;
/** Each key encrypts one message, so the nonce need not vary. */
const CIPHER = { name: "AES-GCM", iv: new Uint8Array(12) };

const listSchema = z.array(z.object({ path: z.string(), size: z.int().min(0), executable: z.boolean().optional() }));

const badFiles = (message: string): DidactylError => new DidactylError("bad_skill_files", message);
const own = (bytes: Uint8Array): Uint8Array<ArrayBuffer> => new Uint8Array(bytes);

export async function sha256Of(bytes: Uint8Array): Promise<string> {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", own(bytes))));
}

/** Throws unless the files are within the limits, and can all be written into one folder. */
function check(files: PackedFile[]): void {
  if (files.length > MAX_FILES) throw badFiles(`A skill holds ${MAX_FILES} files at most.`);
  if (files.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_FILES_BYTES)
    throw badFiles(`A skill's files hold ${MAX_FILES_BYTES / 1e6} MB at most.`);
  for (const file of files) {
    const clashes = files.some((other) => other !== file && `${other.path}/`.startsWith(`${file.path}/`));
    const fault = pathFault(file.path) ?? (clashes && "another file has that path");
    if (fault) throw badFiles(`A file cannot be part of a skill: ${fault}.`);
  }
}

/** The same files give the same bytes, in whatever order they come. */
export function archiveOf(files: PackedFile[]): Uint8Array {
  check(files);
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const list = sorted.map(({ path, bytes, executable }) => ({
    path,
    size: bytes.length,
    executable: executable || undefined,
  }));
  return concatBytes(utf8ToBytes(`${JSON.stringify(list)}\n`), ...sorted.map(({ bytes }) => bytes));
}

function filesIn(archive: Uint8Array): PackedFile[] {
  let end = archive.indexOf(10) + 1;
  const list = listSchema.safeParse(parseJson(new TextDecoder().decode(archive.subarray(0, end)))).data;
  const files = list?.map(({ size, ...file }) => {
    end += size;
    return { ...file, bytes: archive.subarray(end - size, end) };
  });
  if (!files || end !== archive.length) throw badFiles("Its files are not in a form that I know.");
  check(files);
  return files;
}

const keyFor = (key: string, use: "encrypt" | "decrypt"): ReturnType<typeof crypto.subtle.importKey> =>
  crypto.subtle.importKey("raw", own(hexToBytes(key)), CIPHER.name, false, [use]);

export async function seal(archive: Uint8Array): Promise<{ sealed: Uint8Array; key: string }> {
  const key = bytesToHex(randomBytes(32));
  const packing = new Blob([own(archive)]).stream().pipeThrough(new CompressionStream("gzip"));
  const packed = await new Response(packing).arrayBuffer();
  return { key, sealed: new Uint8Array(await crypto.subtle.encrypt(CIPHER, await keyFor(key, "encrypt"), packed)) };
}

/** A stranger may have made it, so it is checked like an import, and given up as soon as it grows too large. */
export async function unseal(sealed: Uint8Array, key: string): Promise<PackedFile[]> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MAX_FILES_BYTES + MAX_LIST_BYTES) output.error();
      else output.enqueue(chunk);
    },
  });
  async function unpack(): Promise<ArrayBuffer> {
    const packed = new Blob([await crypto.subtle.decrypt(CIPHER, await keyFor(key, "decrypt"), own(sealed))]);
    return new Response(packed.stream().pipeThrough(new DecompressionStream("gzip")).pipeThrough(limit)).arrayBuffer();
  }
  const archive = await unpack().catch(() => undefined);
  if (!archive) throw badFiles(`Its files cannot be unpacked, or hold over ${MAX_FILES_BYTES / 1e6} MB.`);
  return filesIn(new Uint8Array(archive));
}
