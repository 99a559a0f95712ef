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

/** An agent's request for approval ends in these lines, which its code writes. */
const QUESTION = /^Reply yes or no, or \/approve (\w+) or \/deny \1(\n\/allow \1 .*)?(?![\s\S])/m;

export function questionIn({ text }: Received): { code: string; allowable: boolean } | undefined {
  const [, code, allow] = QUESTION.exec(text) ?? [];
  return code ? { code, allowable: allow !== undefined } : undefined;
}

/**
 * A message to show. If it is the first answer to a message sent to several agents, `folded` holds the later answers.
 */
export interface Shown {
  entry: Entry;
  folded: Received[];
}

/** What to show of the chat with one agent, or with all of them if `agent` is undefined. */
export function arrange(entries: Entry[], agent?: string): Shown[] {
  const sentAs = new Map<string | undefined, Sent>();
  for (const entry of entries) if (entry.type === "sent") for (const { id } of entry.to) sentAs.set(id, entry);
  const firstAnswers = new Map<Sent, Shown>();
  const shown: Shown[] = [];
  for (const entry of entries) {
    const parties = entry.type === "sent" ? entry.to.map((each) => each.agent) : [entry.from];
    if (agent && !parties.includes(agent)) continue;
    const item: Shown = { entry, folded: [] };
    // A question is never folded: an agent waits on it.
    if (!agent && entry.type === "received" && !questionIn(entry)) {
      const asked = sentAs.get(entry.answers[0] ?? "");
      const first = asked && firstAnswers.get(asked);
      if (first) {
        first.folded.push(entry);
        continue;
      }
      if (asked && asked.to.length > 1) firstAnswers.set(asked, item);
    }
    shown.push(item);
  }
  return shown;
}

/** The agents that got this message and have not answered it. */
export function awaited(entries: Entry[], { to }: Sent): string[] {
  const answered = new Set(entries.flatMap((entry) => (entry.type === "received" ? entry.answers : [])));
  return to.filter(({ id }) => id && !answered.has(id)).map(({ agent }) => agent);
}

/** Whether the admin has since told the agent that asked to approve or deny. */
export function isSettled(entries: Entry[], asked: Received, code: string): boolean {
  const verdict = new RegExp(`^/(approve|deny|allow) +${code}\\b`, "i");
  const later = entries.slice(entries.indexOf(asked) + 1);
  const told = later.filter((entry) => entry.type === "sent" && entry.to.some(({ agent }) => agent === asked.from));
  return told.some(({ text }) => verdict.test(text)) || /^(yes|no)\W*$/i.test(told[0]?.text ?? "");
}
