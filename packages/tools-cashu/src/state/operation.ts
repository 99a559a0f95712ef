import * as z from "zod";
import { outputSchema } from "../mint/outputs.ts";
import { proofSchema } from "../mint/proofs.ts";

/** What an operation is for, which says what to ask of the mint and what to send afterwards. */
const purposeSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("top_up"), quote: z.string() }),
  z.object({ type: z.literal("receive"), nutzap: z.object({ id: z.string(), from: z.string() }).optional() }),
  z.object({ type: z.literal("melt"), quote: z.string(), reserve: z.number() }),
  /** Makes smaller pieces for a Lightning payment. */
  z.object({ type: z.literal("split") }),
  /** Makes a token for the agent's own code. */
  z.object({ type: z.literal("withdrawal") }),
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
  /** Identifies what is being done, such as paying one particular invoice, so that it is not begun twice. */
  subject: z.string(),
  mint: z.string(),
  purpose: purposeSchema,
  /** The sats that we or the payee receive. */
  amount: z.number(),
  inputs: z.array(proofSchema),
  outputs: z.array(outputSchema),
  /** The fee for the inputs. */
  fee: z.number(),
  /** The fee that was already paid for making the inputs. */
  splitFee: z.number().optional(),
  /** The secrets of other proofs of ours that the mint says are spent. They are removed along with the inputs. */
  stale: z.array(z.string()),
  at: z.number(),
  /** The mint was seen working on this Lightning payment. If it is unpaid later, it failed, and is not sent again. */
  heard: z.boolean().optional(),
  /** When the mint first called this Lightning payment paid. */
  paidAt: z.number().optional(),
  /** When a request for this operation last got no usable answer. */
  silentAt: z.number().optional(),
  /** Why it is not finished, in our words and in the mint's. */
  why: z.string().optional(),
  said: z.string().optional(),
});
export type Operation = z.output<typeof operationSchema>;

export const isOutgoing = ({ purpose }: Operation): boolean => !["top_up", "receive"].includes(purpose.type);

/** What the model is told. It holds no secret. */
export const resultSchema = z.looseObject({
  state: z.enum(["done", "pending", "failed"]),
  amount: z.number().optional(),
});
export type Result = z.output<typeof resultSchema>;
