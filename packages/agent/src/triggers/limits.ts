import * as z from "zod";
import { type Rate, rateSchema } from "../intake/rate-limit.ts";

/** What is held against each skill's subscriptions, webhooks and chains. Schedules and reminders are exempt. */
export interface TriggerLimits {
  /** Replies and mentions from one key other than the admin's: 10 a minute, 40 an hour and 100 a day. */
  sender?: Rate;
  /** All of its firings: 60 an hour. */
  skill?: Rate;
  /** Its runs that have not ended: 50. */
  waiting?: number;
}

export const triggerLimitsSchema = z
  .strictObject({ sender: rateSchema, skill: rateSchema, waiting: z.int().positive() })
  .partial();
