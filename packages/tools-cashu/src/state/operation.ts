import * as z from "zod";
import { outputSchema } from "../mint/outputs.ts";
import { proofSchema } from "../mint/proofs.ts";

/** What an operation is for, which says what to ask of the mint and what to send afterwards. */
const purposeSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("top_up"), quote: z.string() }),
  z.object({ type: z.literal("receive"), nutzap: z.object({ id: z.string(), from: z.string() }).optional() }),
  z.object({ type: z.literal("melt"), quote: z.string(), reserve: z.number() }),
  z.object({ type: z.literal("token"), to: z.string(), memo: z.string().optional() }),
  z.object({
    type: z.literal("nutzap"),
    to: z.string(),
    lock: z.string(),
    relays: z.array(z.string()),
    tags: z.array(z.array(z.string())),
    comment: z.string(),
  }),
]);
export type Purpose = z.output<typeof purposeSchema>;

/** One exchange with a mint. It is on disk before the mint hears of it, and stays there until its end is known. */
export const operationSchema = z.object({
  id: z.string(),
  /** Names the thing done, such as one invoice, so that it is not begun twice. */
  subject: z.string(),
  mint: z.string(),
  purpose: purposeSchema,
  /** What we or the payee get. */
  amount: z.number(),
  inputs: z.array(proofSchema),
  outputs: z.array(outputSchema),
  /** The fee for the inputs. */
  fee: z.number(),
  /** Secrets of other proofs that the mint says are spent, to be cleared out on the way. */
  stale: z.array(z.string()),
  at: z.number(),
  /** The mint has taken up this Lightning payment, so if it is unpaid later, it failed. */
  heard: z.boolean().optional(),
  /** When the mint first called this Lightning payment paid. */
  paidAt: z.number().optional(),
  /** When the mint last left us without an answer. */
  silentAt: z.number().optional(),
});
export type Operation = z.output<typeof operationSchema>;

export const isOutgoing = ({ purpose }: Operation): boolean => !["top_up", "receive"].includes(purpose.type);

/** What the model is told. It holds no secret. */
export const resultSchema = z.looseObject({
  state: z.enum(["done", "pending", "failed"]),
  amount: z.number().optional(),
});
export type Result = z.output<typeof resultSchema>;
