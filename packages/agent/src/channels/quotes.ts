// The start of each recent DM, ours and theirs, by the id that a reply will name. The thread cannot serve for this: it
// has no ids of answers, leaves out commands and questions, and is summarised.
import { type Changes, DAY, parseJson, seconds } from "@didactyl/util";
import * as z from "zod";
import { pruneRows } from "../intake/prune-rows.ts";
import type { Uses } from "../services.ts";
import { labelsSchema } from "../threads/steps.ts";

const MAX_CHARACTERS = 1000;
const KEPT_SECONDS = 14 * DAY;

const quoteSchema = z.object({
  /** A `message` is the sender's own, and the rest are ours. */
  kind: z.enum(["message", "answer", "notice", "question", "unknown"]),
  text: z.string(),
  labels: labelsSchema,
  /** For a question, the code that approves it. */
  code: z.string().optional(),
  /** For an `unknown` one: a tool sent it, so it is ours, but its text and labels are not kept. */
  isFromTool: z.boolean().optional(),
  expiresAt: z.number().optional(),
});
const rowSchema = quoteSchema.extend({ version: z.literal(1), person: z.string(), at: z.number() });

/** What a DM replies to. */
export type Quote = z.output<typeof quoteSchema>;

export interface Quotes {
  /** The row for a DM between us and `person`. */
  row(id: string, person: string, quote: Quote): Changes;
  /** Its kind is `unknown` unless the DM was between us and this very person, and is still kept. */
  find(id: string, person: string): Promise<Quote>;
  prune(signal: AbortSignal): Promise<void>;
}

/** A long answer often ends in the question that the reply is about, so both ends are kept. */
function shortened(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  const start = text.slice(0, MAX_CHARACTERS / 2).replace(/[\ud800-\udbff]$/, "");
  return `${start} […] ${text.slice(-MAX_CHARACTERS / 2).replace(/^[\udc00-\udfff]/, "")}`;
}

export function createQuotes({
  storage,
  clock,
  people,
  redact,
}: Uses<"storage" | "clock" | "people" | "redact">): Quotes {
  /** Undefined if the row is unreadable, old or expired. */
  function inForce(text = ""): z.output<typeof rowSchema> | undefined {
    const row = rowSchema.safeParse(parseJson(text)).data;
    const now = seconds(clock);
    return row && now < Math.min(row.at + KEPT_SECONDS, row.expiresAt ?? Number.POSITIVE_INFINITY) ? row : undefined;
  }
  return {
    row(id, person, quote) {
      const row = { ...quote, version: 1, person, at: seconds(clock), text: shortened(redact(quote.text)) };
      return { [`quote/${id}`]: JSON.stringify(row) };
    },
    async find(id, person) {
      const row = inForce(await storage.get(`quote/${id}`));
      // Someone who was the admin once may be a contact now.
      const mayRead = row?.person === person && (people.tierOf(person) === "admin" || !row.labels.includes("private"));
      return mayRead ? row : { kind: "unknown", text: "", labels: [] };
    },
    prune: (signal) => pruneRows(storage, "quote/", signal, (row) => !inForce(row)),
  };
}
