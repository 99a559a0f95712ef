// /starters, /digest, /alert and /replies. Each is short for a call of one tool, whose `message` is the answer.
import { parseJson } from "@didactyl/util";
import * as z from "zod";

export const STARTER_TOOL = "skill_starter";
export const STARTER_COMMANDS = ["starters", "digest", "alert", "replies"];
export const STARTER_HELP =
  "/starters: ready-made skills. /digest each morning, /alert WORDS, /replies for your replies and zaps";

const resultSchema = z.object({ message: z.string().optional(), error: z.string().optional() });

/** The tool's arguments for one of these commands. */
export function starterArguments(name: string, rest: string): string {
  if (name === "starters") return "{}";
  const [, verb, choice] = /^(?:(on|off|stop)(?:[.!]?$|\s+))?(.*)$/is.exec(rest) ?? [];
  const off = verb !== undefined && verb.toLowerCase() !== "on";
  return JSON.stringify({ name, off, [name === "alert" ? "words" : "time"]: choice });
}

export function starterAnswer(result: string): string {
  const { message, error } = resultSchema.safeParse(parseJson(result)).data ?? {};
  return message ?? error ?? result;
}
