// What a client takes from an agent, which may be of another version. Fields that a later one adds are passed on.
import * as z from "zod";
import type { AgentEvents } from "../agent.ts";
import { settingsSchema } from "../settings/schema.ts";

const text = z.string();
const number = z.number();
const flag = z.boolean();
const texts = z.array(text);
const listOf = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodArray<z.ZodObject<Shape, z.core.$loose>> =>
  z.array(z.looseObject(shape));

const inRun = { run: text, conversation: text, thread: text.optional() };
const allows = listOf({ tool: text, until: text });
const calls = listOf({ tool: text }).optional();
const approval = { code: text, question: text, text, allows, tool: text, calls, expiresAt: number };
const relay = { url: text, state: text, reason: text.optional(), withholdsDms: text.optional() };
const role = { role: text, activeElsewhere: text.optional() };
const firing = { id: text, at: number, skill: text, trigger: text, status: text, detail: text.optional() };
const spec = { name: text, description: text };
const key = text.regex(/^[0-9a-f]{64}$/);
const outcome = z.looseObject({
  ...inRun,
  text,
  status: text,
  labels: texts,
  approval: z.looseObject(approval).optional(),
});

const exchange = {
  id: text,
  at: number,
  kind: text,
  text,
  answer: text,
  labels: texts,
  status: text,
  calls: listOf({ id: text, tool: text, arguments: text, result: text, success: flag, status: text }),
  questions: listOf({ code: text, title: text, ending: text }),
  askId: text.optional(),
  approval: z.looseObject(approval).optional(),
};

export const stateSchema = z.object({
  status: z.looseObject({
    ...role,
    pubkey: key,
    npub: text,
    admin: key.optional(),
    model: text.optional(),
    timezone: text,
    runtime: text,
    tookOverFrom: text.optional(),
    signerError: text.optional(),
    relays: listOf(relay),
    runs: number,
    unsent: number,
    approvals: listOf(approval),
    usage: listOf({ date: text, requests: number, input: number, output: number, cached: number, sats: number }),
    dailyTokens: number,
  }),
  // A setting that this version cannot read must not hide all else.
  settings: settingsSchema.catch({}),
  skills: listOf({
    d: text,
    address: text,
    author: key,
    content: text,
    description: text,
    triggers: listOf({ trigger: text, filter: text }),
    adopted: flag,
    paused: flag,
    problems: texts,
  }),
  tools: listOf({ ...spec, effect: text, readOnly: flag, reads: texts, needs: texts, aliases: texts }),
  firings: listOf(firing),
  history: listOf(exchange),
  /** The exchanges of all named threads. */
  threads: listOf({ ...exchange, thread: text }).optional(),
  app: z.unknown(),
});

export const EVENT_SCHEMAS: Record<keyof AgentEvents, z.ZodType> = {
  message: z.looseObject({ ...inRun, from: text, text, via: text, askId: text.optional() }),
  text: z.looseObject({ ...inRun, text }),
  call: z.looseObject({ ...inRun, id: text, tool: text, arguments: text }),
  result: z.looseObject({ ...inRun, id: text, tool: text, success: flag, result: text }),
  outcome,
  firing: z.looseObject({ ...inRun, ...firing }),
  notice: z.looseObject({ text }),
  change: z.looseObject({ what: text }),
  role: z.looseObject(role),
  relay: z.looseObject(relay),
  warning: z.looseObject({ code: text, message: text }),
};

export const EVENT_NAMES = Object.keys(EVENT_SCHEMAS) as (keyof AgentEvents)[];

/** For the methods that give something. */
export const RESULT_SCHEMAS = new Map<string, z.ZodType>([
  ["ask", outcome],
  ["askWith", outcome],
  ["abort", outcome],
  ["command", outcome],
  ["call", z.looseObject({ success: flag, error: text.optional() })],
  ["fire", z.looseObject({ run: text })],
  [
    "preview",
    z.looseObject({ system: text, context: text, user: text, tools: listOf(spec), errors: texts, warnings: texts }),
  ],
  ["tryModel", z.looseObject({ report: text, remedy: text.optional() })],
  ["listModels", texts],
  [
    "listProviders",
    listOf({ base_url: text, name: text, mints: texts, models: listOf({ id: text, input: number, output: number }) }),
  ],
  ["importSkill", z.looseObject({ address: text, private: flag, adopted: flag, warnings: texts.optional() })],
  ["skillFiles", listOf({ path: text, base64: text })],
]);
