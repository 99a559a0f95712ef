import * as z from "zod";
import { labelsSchema, stepSchema } from "./messages.ts";

/** The conversation that the admin and the owner's other keys share. */
export const ADMIN = "admin";

const names = z.array(z.string());

/** A message that is owed an answer. */
const askerSchema = z.object({
  id: z.string(),
  from: z.string(),
  via: z.enum(["nip04", "nip17", "api"]),
  createdAt: z.number(),
});

/** What was settled when the run began, so that a skill edited meanwhile does not change it. */
const planSchema = z.object({
  system: z.string(),
  user: z.string(),
  /** The runtime's words ahead of the message. A run from the first release has none: its time is in `system`. */
  context: z.string().optional(),
  /** The addresses of the skills that matched. */
  skills: names.optional(),
  /** The final text goes to the admin. */
  notify: z.boolean().optional(),
  /** The final text, where no model is asked. */
  verbatim: z.string().optional(),
  grant: names.optional(),
  llm: names.optional(),
  parameters: z.object({ maxTokens: z.number(), temperature: z.number(), seed: z.number() }).partial().optional(),
});

/** The call that has no result yet. */
const callSchema = z.object({
  /** What the admin was asked about, so that an approval covers nothing else. */
  asked: z.string().optional(),
  verdict: z.enum(["approved", "denied", "expired"]).optional(),
  /** It may have had its effect. */
  started: z.boolean().optional(),
  memos: z.record(z.string(), z.unknown()).optional(),
});

const questionSchema = z.object({
  code: z.string(),
  question: z.string(),
  tool: z.string(),
  /** Whether the tool can be allowed for the rest of the thread. */
  allowable: z.boolean(),
  askedAt: z.number(),
  expiresAt: z.number(),
});

/** One message or firing, from the moment it is admitted until its answer is in the outbox. */
export const runSchema = z.object({
  id: z.string(),
  /** Order of arrival. */
  position: z.number(),
  origin: z.enum(["admin", "contact", "peer", "trigger"]),
  /** Runs of one conversation go one at a time. */
  conversation: z.string(),
  text: z.string(),
  /** The tags of a kind 15 message. */
  file: z.array(names).optional(),
  /** The text of its attachments, once read. */
  attached: z.string().optional(),
  asker: askerSchema.optional(),
  /** The admin's reply to a question about someone else's run. */
  approver: askerSchema.optional(),
  /** What fired it, and for a chain the addresses of the skills before it. */
  firing: z.object({ address: z.string(), d: z.string(), type: z.string(), chain: names.optional() }).optional(),
  /** How many agents the request has passed through. */
  hops: z.number().optional(),
  plan: planSchema.optional(),
  labels: labelsSchema,
  steps: z.array(stepSchema),
  /** Calls whose results were both private and foreign. */
  mixed: names.optional(),
  /** `send` tools that the admin allowed for the rest of the thread. */
  allowed: names.optional(),
  /** This runtime told the relays that the run was about to have an effect. */
  begun: z.boolean().optional(),
  call: callSchema.optional(),
  /** Set while the run waits for the admin. */
  question: questionSchema.optional(),
  /** Set once only the answer is left to send. */
  end: z.object({ status: z.enum(["answered", "limit", "stopped", "failed"]), text: z.string() }).optional(),
});

export type Run = z.output<typeof runSchema>;
export type Asker = z.output<typeof askerSchema>;
export type Plan = z.output<typeof planSchema>;
export type Question = z.output<typeof questionSchema>;
export type End = NonNullable<Run["end"]>;
