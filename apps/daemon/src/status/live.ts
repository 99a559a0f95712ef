// How `didactyl status` asks a running daemon for its state. The command rewrites the file status-request in the home
// until status.json holds a snapshot newer than its question. The daemon polls the first file and writes the second.
// Files work with the port switched off, and on every platform. On a full disk only a file's date can still change, so
// that alone is the question, and the empty file status-failed is then the answer.
import { rmSync, statSync, unwatchFile, watchFile, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@didactyl/agent";
import { messageOf } from "@didactyl/util";
import * as z from "zod";
import { readStored, writePrivate } from "../home/files.ts";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";

const WATCH_MS = 400;
const POLL_MS = 50;
const QUESTION_LENGTH = 500;

const snapshotSchema = z.object({
  version: z.literal(1),
  at: z.number(),
  npub: z.string(),
  admin: z.string().optional(),
  model: z.string().optional(),
  timezone: z.string(),
  role: z.string().optional(),
  activeElsewhere: z.string().optional(),
  relays: z.array(
    z.object({
      url: z.string(),
      state: z.string().optional(),
      reason: z.string().optional(),
      withholdsDms: z.string().optional(),
    }),
  ),
  storageError: z.string().optional(),
  runs: z.number(),
  unsent: z.number(),
  approvals: z.array(z.object({ code: z.string(), tool: z.string(), question: z.string(), expiresAt: z.number() })),
  skills: z.array(z.object({ name: z.string(), paused: z.boolean(), nextFiring: z.number().optional() })),
  today: z
    .object({
      date: z.string(),
      requests: z.number(),
      input: z.number(),
      output: z.number(),
      cached: z.number().default(0),
      usd: z.number().optional(),
      sats: z.number(),
    })
    .optional(),
});
export type Snapshot = z.output<typeof snapshotSchema>;

const requestFile = (home: Home): string => join(home.folder, "status-request");
const answerFile = (home: Home): string => join(home.folder, "status.json");
const failureFile = (home: Home): string => join(home.folder, "status-failed");

/** Changes a file's date. Opening it does that, so a failure to write the text is no loss. */
function touch(path: string, text = ""): void {
  try {
    writeFileSync(path, text, { mode: 0o600 });
  } catch {
    // If it could not even be opened, the question times out.
  }
}

export function snapshotOf(agent: Agent): Snapshot {
  const { usage, approvals, ...status } = agent.status();
  return snapshotSchema.parse({
    ...status,
    version: 1,
    at: Date.now(),
    approvals: approvals.map((each) => ({ ...each, question: each.question.slice(0, QUESTION_LENGTH) })),
    skills: agent.skills().flatMap(({ adopted, d, ...skill }) => (adopted ? [{ ...skill, name: d }] : [])),
    today: usage[0],
  });
}

/** Writes a snapshot whenever the request file changes. Returns a function that ends this. */
export function answerStatusRequests(agent: Agent, home: Home, log: Log): () => void {
  watchFile(requestFile(home), { interval: WATCH_MS, persistent: false }, ({ nlink }) => {
    try {
      if (nlink > 0) writePrivate(answerFile(home), JSON.stringify(snapshotOf(agent)));
    } catch (error) {
      touch(failureFile(home));
      log.warn("status", `The status could not be written: ${messageOf(error)}`);
    }
  });
  return () => {
    unwatchFile(requestFile(home));
    for (const file of [requestFile(home), answerFile(home), failureFile(home)]) rmSync(file, { force: true });
  };
}

/** The running daemon's state, as of now. "unwritable" if it cannot write that, and undefined if it is silent. */
export async function requestStatus(home: Home, timeoutMs: number): Promise<Snapshot | "unwritable" | undefined> {
  for (const asked = Date.now(); Date.now() < asked + timeoutMs; await sleep(POLL_MS)) {
    const answer = readStored(answerFile(home), snapshotSchema);
    if (answer && answer.at >= asked) return answer;
    if ((statSync(failureFile(home), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= asked) return "unwritable";
    // Older daemons answer only a file that is not empty.
    touch(requestFile(home), `${Date.now()}\n`);
  }
  return undefined;
}
