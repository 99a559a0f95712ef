import * as z from "zod";

const common = { version: z.literal(1), at: z.number(), text: z.string() };

export const entrySchema = z.discriminatedUnion("type", [
  /** One message of the admin's. Each agent got its own DM, with the `id` given here, or failed to for a reason. */
  z.object({
    ...common,
    type: z.literal("sent"),
    to: z.array(z.object({ agent: z.string(), id: z.string().optional(), failure: z.string().optional() })),
  }),
  z.object({ ...common, type: z.literal("received"), id: z.string(), from: z.string(), answers: z.array(z.string()) }),
]);

export type Entry = z.output<typeof entrySchema>;
export type Sent = Extract<Entry, { type: "sent" }>;
export type Received = Extract<Entry, { type: "received" }>;

/** The chat with one agent, or with all of them if `agent` is undefined. */
export function entriesWith(entries: Entry[], agent?: string): Entry[] {
  return entries.filter(
    (entry) => !agent || (entry.type === "sent" ? entry.to.some((each) => each.agent === agent) : entry.from === agent),
  );
}

/** The agents that got this message and have not answered it. */
export function awaited(entries: Entry[], { to }: Sent): string[] {
  const answered = new Set(entries.flatMap((entry) => (entry.type === "received" ? entry.answers : [])));
  return to.filter(({ id }) => id && !answered.has(id)).map(({ agent }) => agent);
}
