// A run as it is stored, from the moment that its message or firing is admitted until its answer is recorded.
import { eventSchema } from "@didactyl/signer-interface";
import * as z from "zod";
import { exchangeSchema } from "../threads/exchange.ts";
import { labelsSchema, stepSchema } from "../threads/steps.ts";
import { rulingSchema } from "./rulings.ts";

/** The conversation that the admin and the owner's other keys share. */
export const ADMIN = "admin";
/** The conversation that `agent.call` and `agent.command` are reported under. It has no thread. */
export const CALLS = "calls";
/** How the conversations of a public audience begin. The sender's key follows. */
export const AUDIENCE = "audience:";
/** The lane of the commands that are answered at once, whatever else is running. */
export const COMMANDS = "commands";

export const STOPPED: End = { status: "stopped", text: "Stopped before I had finished." };

const names = z.array(z.string());

export const messageRefSchema = z
  .object({
    channel: z.string().optional(),
    id: z.string(),
    from: z.string(),
    via: z.string(),
    createdAt: z.number(),
    expiresAt: z.number().optional(),
    lag: z.number().optional(),
    isAsk: z.boolean().optional(),
    room: z.object({ members: names.optional(), parent: z.string().optional() }).optional(),
  })
  // Version 1 named no channel, and had only these two.
  .transform((ref) => ({ ...ref, channel: ref.channel ?? (ref.via === "api" ? "api" : "dm") }));

/** What was settled when the run began, so that a skill edited meanwhile does not change it. */
const planSchema = z.object({
  system: z.string(),
  user: z.string(),
  /** The runtime's words ahead of the message. A run from the first release has none: its time is in `system`. */
  context: z.string().optional(),
  /** What it is told of another run's question. */
  note: z.string().optional(),
  /** What it is told of its skill's saved state. Unlike `context`, it may be foreign, and does not join the thread. */
  state: z.string().optional(),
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

const allowanceSchema = z.object({ tool: z.string(), until: z.enum(["thread", "run"]) });

/** The call that has no result yet. */
const callSchema = z.object({
  /** What the admin was asked about, so that an approval covers nothing else. */
  asked: z.string().optional(),
  verdict: z.enum(["approved", "denied", "expired"]).optional(),
  /** What `/allow` would cover. */
  allows: allowanceSchema.optional(),
  /** It may have had its effect. */
  started: z.boolean().optional(),
  /** What `call.once` has recorded. */
  memos: z.record(z.string(), z.unknown()).optional(),
});

const questionSchema = z.object({
  code: z.string(),
  question: z.string(),
  /** The tool of the first call, and of each. */
  tool: z.string(),
  tools: names.optional(),
  /** The arguments of each call, for apps to show. */
  inputs: z.array(z.unknown()).optional(),
  /** Whether `/allow` would cover any of them. */
  allowable: z.boolean(),
  /** What it would cover. A question from the first release does not say. */
  allows: z.array(allowanceSchema).optional(),
  askedAt: z.number(),
  expiresAt: z.number(),
});

const endSchema = z.object({
  status: z.enum(["answered", "limit", "stopped", "failed"]),
  text: z.string(),
  /** The text goes into the thread, and to nobody. */
  isSilent: z.boolean().optional(),
  /** It failed because the model did not answer, which was no fault of its request. */
  isOutage: z.boolean().optional(),
  /** It is no end: the run is a job, and must wait for the next day's budget. */
  isOverBudget: z.boolean().optional(),
});

/** A background job, and what it took over from the run that started it. */
const jobSchema = z.object({
  /** What the admin calls it by. */
  number: z.number(),
  /** The start of its task, in quotation marks and safe to show. */
  title: z.string(),
  /** The key of the admin's whose message started it. */
  startedBy: z.string().optional(),
  grant: names.optional(),
  llm: names.optional(),
  /** The addresses in its task that were given to its starter. Left out if the starter could reach any. */
  given: names.optional(),
  /** The keys in its task that the admin had typed. */
  keys: names,
});

/** What a run has read. */
const readingSchema = z.object({
  labels: labelsSchema,
  /** The labels of what it read itself, as against those of the thread. A run from the first release has none. */
  own: labelsSchema.optional(),
  /** Its model can see private data that a tool gave, in this run or an earlier one. */
  sawPrivate: z.boolean().optional(),
  steps: z.array(stepSchema),
  /** Calls whose results were both private and foreign. */
  mixed: names.optional(),
  /** How the questions about its calls ended. */
  rulings: z.array(rulingSchema).optional(),
});

/** What a run carries on from the runs that its message steered. See steering.ts. */
const steeredSchema = z.object({
  /** What each of them did, oldest first. These join the thread when the run ends. */
  exchanges: z.array(exchangeSchema),
  /** The messages that its next words answer, besides its `asker`. */
  unanswered: z.array(messageRefSchema),
  /** The addresses of the skills that they matched. */
  skills: names,
  /** How many calls were held since the last effect. */
  holds: z.number(),
});

/** The fields of a run in every version. */
const commonSchema = readingSchema.extend({
  id: z.string(),
  /** Order of arrival. */
  position: z.number(),
  origin: z.enum(["admin", "contact", "peer", "trigger", "audience", "job", "skillJob", "adminInRoom"]),
  /** What events report the run under, and for a message the name of its thread. */
  conversation: z.string(),
  text: z.string(),
  /** The tags of a kind 15 message, or of a DM that has `imeta` tags. */
  file: z.array(names).optional(),
  /** The line of the `<context>` block that says what the message replies to, or what its app sent along. Its labels are among the run's. */
  quote: z.string().optional(),
  /** When its message, or the one that it quotes, expires (NIP-40), in seconds. A job has its starter's. */
  expiresAt: z.number().optional(),
  /** The text of its attachments, once read. */
  attached: z.string().optional(),
  /** The message that its next words answer. */
  asker: messageRefSchema.optional(),
  /** The admin's reply to a question about someone else's run. */
  approver: messageRefSchema.optional(),
  /** What fired it, for a chain the addresses of the skills before it, and when any runtime would have fired it. */
  firing: z
    .object({
      address: z.string(),
      d: z.string(),
      type: z.string(),
      chain: names.optional(),
      due: z.number().optional(),
      /** The author of the event that fired it. */
      sender: z.string().optional(),
      /** That event, until `text` has its readable form. */
      event: eventSchema.optional(),
    })
    .optional(),
  /** How many agents the request has passed through. */
  hops: z.number().optional(),
  plan: planSchema.optional(),
  /** `send` tools that the admin allowed for the rest of the thread. */
  allowed: names.optional(),
  /** This runtime told the relays that the run was about to have an effect. */
  begun: z.boolean().optional(),
  call: callSchema.readonly().optional(),
  /** Set in the state `awaitingApproval`. */
  question: questionSchema.optional(),
  /** Set in the state `finishing`. */
  end: endSchema.optional(),
});

const currentSchema = commonSchema.extend({
  version: z.literal(2),
  /** When it was admitted, in milliseconds since 1970. */
  at: z.number().optional(),
  /** The `id` that `agent.ask` was given. */
  askId: z.string().optional(),
  /** See `run.ts`. */
  state: z.enum(["queued", "running", "awaitingApproval", "finishing"]),
  /** Runs in one lane go one at a time. It is the conversation, except for commands and the admin's messages in a room. */
  lane: z.string(),
  /** Its `asker` has had an answer already: a question, which then expired. */
  isAnswered: z.boolean().optional(),
  /** What its message did to another run's question, which its next words tell. */
  otherQuestion: z.enum(["withdrawn", "open"]).optional(),
  /** Which view of the thread it is shown. Without one it has the full view, and may still get a second attempt. */
  view: z.enum(["full", "clean"]).optional(),
  /** What it had read when its plan was settled, which is where a second attempt starts. */
  planned: readingSchema.optional(),
  /** Set aside while the second attempt is under way. */
  firstAttempt: readingSchema.optional(),
  /** A call with an effect has started. */
  hasActed: z.boolean().optional(),
  /** Shell, file and fetch tools that the admin allowed for the rest of the run. */
  allowedInRun: names.optional(),
  /** The calls after `call` that a question covers, each under the index that its result will have in `steps`. */
  laterCalls: z.record(z.string(), callSchema.readonly()).optional(),
  /** The id of the run that was under way when its message came, and that it may steer. */
  steers: z.string().optional(),
  steered: steeredSchema.optional(),
  /** A leading slash is part of its text. */
  isLiteral: z.boolean().optional(),
  /** For a `/stop` that is to end one run alone: the id of the message that this run is to answer. */
  stops: z.string().optional(),
  job: jobSchema.optional(),
  /** Its skill watches a page, and its text says how that has changed. */
  hasPageChange: z.boolean().optional(),
  /** Set for an `agent.call`, which has no text. */
  toolCall: z.object({ name: z.string(), arguments: z.string() }).optional(),
});

/** Version 1 had no `version`. Its state showed only in other fields, and its `conversation` was also its lane. */
const migratedSchema = commonSchema.extend({ version: z.undefined().optional() }).transform(
  (run): StoredRun => ({
    ...run,
    version: 2,
    state: run.end ? "finishing" : run.question ? "awaitingApproval" : run.plan ? "running" : "queued",
    lane: run.conversation,
    conversation: run.conversation === COMMANDS ? ADMIN : run.conversation,
  }),
);

export const runSchema = z.union([currentSchema, migratedSchema]);

export type StoredRun = z.output<typeof currentSchema>;
/** Only `run.ts` changes one. */
export type Run = Readonly<StoredRun>;
export type Reading = z.output<typeof readingSchema>;
export type Job = z.output<typeof jobSchema>;
export type Plan = z.output<typeof planSchema>;
export type CallProgress = Readonly<z.output<typeof callSchema>>;
export type Question = z.output<typeof questionSchema>;
export type End = z.output<typeof endSchema>;
