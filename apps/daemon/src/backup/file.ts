import { createReadStream } from "node:fs";
import { parseBackup } from "@didactyl/nostr/backup";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, messageOf } from "@didactyl/util";
import { curve } from "../curve.ts";
import { resolvePath } from "../home/files.ts";
import { count, tell } from "../terminal/text.ts";

const MAX_BACKUP_MIB = 256;
const MAX_LINES_NAMED = 20;

/** The text of a file, or of stdin for "-". */
export async function readInput(path: string, maxMiB: number): Promise<string> {
  const name = path === "-" ? "The input" : path;
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(resolvePath(path))) {
      bytes += chunk.length;
      if (bytes > maxMiB * 2 ** 20) throw new Error(`it is over the limit of ${maxMiB} MiB`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new DidactylError("bad_file", `${name} cannot be read: ${messageOf(error)}.`);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  // A crash can leave zeros at the end of a good file, so only the start counts.
  if (text.slice(0, 100).includes("\0")) {
    throw new DidactylError("bad_file", `${name} is not UTF-8 text. Unpack it, or save it with the encoding UTF-8.`);
  }
  return text;
}

/** The agent's events in a backup. Bad lines are named, and make the command end in failure after it has done the rest. */
export async function readBackup(path: string, pubkey: string): Promise<NostrEvent[]> {
  const { events, bad } = parseBackup(await readInput(path, MAX_BACKUP_MIB), pubkey, curve);
  for (const { line, problem } of bad.slice(0, MAX_LINES_NAMED)) tell(`Line ${line} ${problem}.`);
  if (events.length === 0) {
    throw new DidactylError("bad_file", "The backup holds no event signed by this agent. Nothing was changed.");
  }
  if (bad.length > 0) {
    tell(`Left out ${count(bad.length, "bad line")}.`);
    process.exitCode = 1;
  }
  return events;
}
