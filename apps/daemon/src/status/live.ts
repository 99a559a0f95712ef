// `status` and the daemon talk through two files in the home, which works with the port off and on every platform.
import { rmSync, unwatchFile, watchFile, writeFileSync } from "node:fs";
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
  relays: z.array(z.object({ url: z.string(), state: z.string().optional(), reason: z.string().optional() })),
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
  watchFile(requestFile(home), { interval: WATCH_MS, persistent: false }, ({ size }) => {
    try {
      if (size > 0) writePrivate(answerFile(home), JSON.stringify(snapshotOf(agent)));
    } catch (error) {
      log.warn("status", messageOf(error));
    }
  });
  return () => {
    unwatchFile(requestFile(home));
    for (const file of [requestFile(home), answerFile(home)]) rmSync(file, { force: true });
  };
}

/** The running daemon's state, as of now. Undefined if it does not answer in time. */
export async function requestStatus(home: Home, patienceMs: number): Promise<Snapshot | undefined> {
  for (const asked = Date.now(); Date.now() < asked + patienceMs; await sleep(POLL_MS)) {
    const answer = readStored(answerFile(home), snapshotSchema);
    if (answer && answer.at >= asked) return answer;
    writeFileSync(requestFile(home), `${Date.now()}\n`, { mode: 0o600 });
  }
  return undefined;
}
