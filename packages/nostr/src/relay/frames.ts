import { eventSchema } from "@didactyl/signer-interface";
import { oneLine, parseJson } from "@didactyl/util";
import * as z from "zod";

/** A relay's reason in OK or CLOSED. It ends up in logs and results, so it is cut to one short line. */
const reason = z.string().catch("").default("").transform(oneLine);
const rest = z.unknown();

const frameSchemas = new Map<unknown, z.ZodType<Frame>>([
  [
    "EVENT",
    z.tuple([rest, z.string(), eventSchema], rest).transform(([, id, event]) => ({ type: "EVENT", id, event })),
  ],
  ["EOSE", z.tuple([rest, z.string()], rest).transform(([, id]) => ({ type: "EOSE", id }))],
  ["CLOSED", z.tuple([rest, z.string(), reason], rest).transform(([, id, reason]) => ({ type: "CLOSED", id, reason }))],
  [
    "OK",
    z
      .tuple([rest, z.string(), z.boolean(), reason], rest)
      .transform(([, id, ok, reason]) => ({ type: "OK", id, ok, reason })),
  ],
  ["AUTH", z.tuple([rest, z.string().max(1024)], rest).transform(([, challenge]) => ({ type: "AUTH", challenge }))],
] satisfies [string, z.ZodType<Frame>][]);

export type Frame =
  | { type: "EVENT"; id: string; event: z.output<typeof eventSchema> }
  | { type: "EOSE"; id: string }
  | { type: "CLOSED"; id: string; reason: string }
  | { type: "OK"; id: string; ok: boolean; reason: string }
  | { type: "AUTH"; challenge: string };

/** Parses a relay's message (NIP-01, NIP-42). Undefined if it is malformed, or of a type that we do not use. */
export function parseFrame(text: string): Frame | undefined {
  const value = parseJson(text);
  return Array.isArray(value) ? frameSchemas.get(value[0])?.safeParse(value).data : undefined;
}
