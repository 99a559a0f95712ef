import type { Agent } from "@didactyl/agent";
import * as z from "zod";

const QUESTION_LENGTH = 500;

/** What `didactyl status` shows. Parsing drops the other fields of a status, so that the output does not grow unasked. */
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
  groups: z
    .array(z.object({ relay: z.string(), id: z.string(), listening: z.boolean(), refusal: z.string().optional() }))
    .optional(),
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
      thinkingSats: z.number().optional(),
    })
    .optional(),
});
export type Snapshot = z.output<typeof snapshotSchema>;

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
