import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { DidactylError, messageOf, parseJson } from "@didactyl/util";
import type * as z from "zod";

const MAX_TEXT_BYTES = 1024 * 1024;

/** An absolute path. A leading `~` is expanded, since no shell does so in a config file or after `--home=`. */
export function resolvePath(path: string, base = "."): string {
  return resolve(base, path.trim().replace(/^~(?=$|[\\/])/, homedir));
}

export function makePrivateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new DidactylError("bad_folder", `Cannot use ${path} as a folder (${messageOf(error)}).`);
  }
}

/** A text file without its BOM, or undefined if there is none. */
export function readText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new DidactylError("bad_file", `${path} is a folder, and should be a file.`);
  if (stats.size > MAX_TEXT_BYTES) throw new DidactylError("bad_file", `${path} is over the limit of 1 MiB.`);
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new DidactylError("bad_file", `${path} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

function cannotWrite(path: string, error: unknown): DidactylError {
  const fix = "Check that you may write there, and that the disk has room.";
  return new DidactylError("not_written", `Cannot write ${path} (${messageOf(error)}). ${fix}`);
}

/** Makes a file that only its owner can read. Throws if it exists, and leaves none if the text cannot be written. */
export function createPrivate(path: string, text: string): void {
  let file: number | undefined;
  try {
    file = openSync(path, "wx", 0o600);
    writeFileSync(file, text);
    fsyncSync(file);
  } catch (error) {
    if (file !== undefined) rmSync(path, { force: true });
    throw cannotWrite(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Replaces a file in one step, through a link if it is one. Only its owner can read the result. */
export function writePrivate(path: string, text: string): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  makePrivateFolder(dirname(target));
  try {
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    renameSync(draft, target);
  } catch (error) {
    throw cannotWrite(path, error);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Reads one of the JSON files that we write. One that cannot be read is an error, never a reason to replace it. */
export function readStored<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  const text = readText(path);
  if (text === undefined) return undefined;
  const stored = schema.safeParse(parseJson(text));
  if (stored.success) return stored.data;
  // The parser's own message would quote the file, which may hold a key.
  const fix = "Upgrade, put a copy in its place, or move it elsewhere to go on without what it held.";
  throw new DidactylError("bad_file", `${path} is damaged, or from a newer Didactyl. It was left as it is. ${fix}`);
}
