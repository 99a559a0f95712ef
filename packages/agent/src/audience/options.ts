import * as z from "zod";
import { type Rate, rateSchema } from "../intake/rate-limit.ts";

/**
 * Opens the agent to strangers. Each has a thread of their own, and sees nothing of the admin's. Their runs count as
 * unattended and foreign. The admin, peers and contacts keep what they have.
 *
 * @example
 * createAgent({ signer, transport, model, tools: [orders], audience: { admit: () => true, tools: ["orders"] } });
 */
export interface Audience {
  /** Asked for each message, with its sender's key in hex. Only `true`, within five seconds, admits. */
  admit(pubkey: string): boolean | Promise<boolean>;
  /** The names of all the tools that their runs may call. By default none. */
  tools?: string[];
  /** Their system text, which they can get the model to repeat. By default the `soul` option, never the stored soul. */
  system?: string;
  rates?: {
    /** Messages from one key: 10 a minute, 40 an hour and 100 a day. */
    sender?: Rate;
    /** Messages from all of them: 30 a minute, 150 an hour and 1,000 a day. */
    total?: Rate;
    /** Approval questions to the admin: 3 an hour and 10 a day, or none without an admin. Further calls are refused. */
    questions?: Rate;
  };
  /** The part of the day's budget that they may use, from 0 to 1: half, or all of it without an admin. */
  budgetShare?: number;
  /** How many of their threads are kept: 1,000. The one that has been idle longest makes room. */
  maxThreads?: number;
}

export const audienceSchema = z.strictObject({
  admit: z.custom((value) => typeof value === "function", "Give a function. `() => true` admits everyone."),
  tools: z.array(z.string("Give a tool's name. The tool itself goes in createAgent's own `tools`.")).optional(),
  system: z.string().optional(),
  rates: z.strictObject({ sender: rateSchema, total: rateSchema, questions: rateSchema }).partial().optional(),
  budgetShare: z.number().min(0).max(1).optional(),
  maxThreads: z.int().positive().optional(),
});
