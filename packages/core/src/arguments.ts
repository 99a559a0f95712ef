import { DidactylError, messageOf, parseJson } from "@didactyl/util";
import type * as z from "zod";
import type { Tool } from "./tool.ts";

const MAX_ARGUMENT_CHARACTERS = 1_000_000;

/** Each pass may uncover a nested value that needs the same repair. */
const MAX_REPAIRS = 3;

/**
 * Parses and checks a call's JSON arguments, and repairs common slips. Rejects with `bad_arguments` and a message that
 * tells the model what to change.
 *
 * @example
 * await checkArguments(add, '{"a": 1, "b": "2"}'); // { a: 1, b: 2 }
 */
export async function checkArguments<Input>(
  tool: Pick<Tool<Input>, "name" | "input" | "prepareArguments">,
  json: string,
): Promise<Input> {
  const { name, input } = tool;
  const value = tool.prepareArguments ? await tool.prepareArguments(readJson(json)) : readJson(json);
  for (let pass = 0; ; pass++) {
    const result = await (input.safeParseAsync?.(value) ?? input.safeParse(value));
    if (result.success) return result.data;
    repairOrThrow(name, value, result.error.issues, pass);
  }
}

/**
 * `checkArguments` for a schema that answers at once. It throws for a plain JSON Schema, whose validator loads on
 * demand, and for a schema with an asynchronous check.
 *
 * @example
 * parseArguments(add, '{"a": 1, "b": "2"}'); // { a: 1, b: 2 }
 */
export function parseArguments<Input>({ name, input }: Tool<Input>, json: string): Input {
  const value = readJson(json);
  for (let pass = 0; ; pass++) {
    let result: z.ZodSafeParseResult<Input>;
    try {
      result = input.safeParse(value);
    } catch (error) {
      if (!/synchronous parse/.test(messageOf(error))) throw error;
      throw new DidactylError("bad_tool", `The input of ${name} is checked asynchronously. Use checkArguments.`);
    }
    if (result.success) return result.data;
    repairOrThrow(name, value, result.error.issues, pass);
  }
}

function repairOrThrow(tool: string, value: unknown, issues: z.core.$ZodIssue[], pass: number): void {
  if (pass < MAX_REPAIRS && issues.map((issue) => repair(value, issue)).includes(true)) return;
  const problems = issues.slice(0, 5).map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
  throw new DidactylError("bad_arguments", `Bad arguments for ${tool}. ${problems.join("; ")}`);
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

/**
 * Repairs in place a value that zod complained of, and says whether it changed anything. Models often write null
 * for a field that they mean to leave out, a number where text belongs, or JSON inside a string.
 */
function repair(root: unknown, { path, code }: z.core.$ZodIssue): boolean {
  const key = path.at(-1);
  const parent = path.slice(0, -1).reduce((at, step) => (isObject(at) ? at[step] : undefined), root);
  if (key === undefined || !isObject(parent)) return false;
  const value = parent[key];
  if (value === null && !Array.isArray(parent)) return delete parent[key];
  if (code !== "invalid_type") return false;
  const unwrapped = typeof value === "string" ? parseJson(value) : undefined;
  if (typeof value === "number") parent[key] = String(value);
  else if (unwrapped !== undefined) parent[key] = unwrapped;
  return parent[key] !== value;
}

/** Lists count too, because a path can lead through one. */
function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === "object" && value !== null;
}
