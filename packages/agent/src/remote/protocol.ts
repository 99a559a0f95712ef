// Remote control: the `Agent` interface over a port. There are two messages, both JSON.
//
// A client sends a `request`. It asks to be kept informed for a while, and lists all the client's calls that have no
// result yet. So a request that is lost is made good by the next, and one that is repeated has an old number and is
// ignored. Calls name the server that they are for, whose id is new at each start, so none can be run twice.
//
// The server sends an `update` to all its clients: what changed in the agent's state since the last one, the events
// since then, the results of calls, and which requests it has heard. Updates are numbered, and a client that finds one
// missing asks for the whole state. Nothing is sent while no client watches.
import { parseJson } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";

export const VERSION = 1;
/** The longest time for which one request keeps a server sending. */
export const MAX_WATCH_MS = 3_600_000;

const id = z.string().max(64);
const count = z.int().nonnegative();

const requestSchema = z.object({
  version: z.literal(VERSION),
  type: z.literal("request"),
  client: id,
  number: count,
  /** Missing until the client has heard of one. */
  server: id.optional(),
  /** 0 when the client leaves. */
  watchMs: count,
  /** Asks for the whole state. */
  whole: z.boolean(),
  /** One that has ended is answered with its result again. */
  calls: z.array(z.object({ id: count, method: id, input: z.array(z.unknown()) })),
});

const resultSchema = z.object({
  client: id,
  id: count,
  value: z.unknown().optional(),
  error: z.object({ code: z.string(), message: z.string() }).optional(),
});

const updateSchema = z.object({
  version: z.literal(VERSION),
  type: z.literal("update"),
  server: id,
  number: count,
  /** `state` is then all of it, and otherwise the parts that changed. See state.ts. */
  whole: z.boolean(),
  state: z.record(z.string(), z.unknown()),
  events: z.array(z.tuple([z.string(), z.unknown()])),
  results: z.array(resultSchema),
  /** For each client that is answered, the number of its request. */
  heard: z.array(z.tuple([id, count])),
});

export type Request = z.output<typeof requestSchema>;
export type Call = Request["calls"][number];
export type Update = z.output<typeof updateSchema>;
export type Result = z.output<typeof resultSchema>;

export const parseRequest = (text: string): Request | undefined => requestSchema.safeParse(parseJson(text)).data;
export const parseUpdate = (text: string): Update | undefined => updateSchema.safeParse(parseJson(text)).data;
export const newId = (): string => bytesToHex(randomBytes(12));
