import { DidactylError, messageOf } from "@didactyl/util";
import type * as z from "zod";
import type { Tool } from "./tool.ts";

const MAX_ARGUMENT_CHARACTERS = 1_000_000;

/** Checks a call's JSON arguments. Throws a message that tells the model what to change. */
export function parseArguments<Input>(tool: Tool<Input>, json: string): Input {
  const value = readJson(json);
  let result = tool.input.safeParse(value);
  // Each pass may uncover a nested value that needs the same repair.
  for (let pass = 0; pass < 3 && !result.success; pass++) {
    if (!result.error.issues.map((issue) => repair(value, issue)).includes(true)) break;
    result = tool.input.safeParse(value);
  }
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
  throw new DidactylError("bad_arguments", `Bad arguments for ${tool.name}. ${faults.join("; ")}`);
}

function readJson(json: string): unknown {
  if (json.length > MAX_ARGUMENT_CHARACTERS) {
    throw new DidactylError("bad_arguments", `The arguments are over ${MAX_ARGUMENT_CHARACTERS} characters long.`);
  }
  try {
    return JSON.parse(json.trim() || "{}") ?? {};
  } catch (error) {
    throw new DidactylError(
      "bad_arguments",
      `The arguments are not valid JSON (${messageOf(error)}). Nothing was done.`,
    );
  }
}

/** Mends what models often do: null for "left out", and a number, list or object wrapped in a string. */
function repair(root: unknown, { path, code }: z.core.$ZodIssue): boolean {
  const key = path.at(-1);
  const parent = path.slice(0, -1).reduce((at, step) => (isObject(at) ? at[step] : undefined), root);
  if (key === undefined || !isObject(parent)) return false;
  const value = parent[key];
  if (value === null && !Array.isArray(parent)) return delete parent[key];
  if (code !== "invalid_type") return false;
  if (typeof value === "number") parent[key] = String(value);
  else if (typeof value === "string") parent[key] = unwrapped(value);
  return parent[key] !== value;
}

function unwrapped(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}
