// A tool's input may be written in any schema library, or as a JSON Schema. From `defineTool` on it is a zod schema, so
// that all who check or show a tool deal with one kind.

import { DidactylError, type Fields, isFields } from "@didactyl/util";
import * as z from "zod";
import { badInput, jsonSchemaOf, type Wrapped } from "./input.ts";
import type { StandardSchema, Validation } from "./input-types.ts";
import type { Tool, ToolDefinition } from "./tool.ts";

const JSON_TYPE = /^(string|number|integer|boolean|null|array|object)$/;
const CONVERTERS: Record<string, string> = {
  zod: " (zod-to-json-schema makes one)",
  valibot: " (toStandardJsonSchema from @valibot/to-json-schema adds one)",
};

/** Where a zod schema keeps those inside it. */
const INNER = "innerType element options items rest in out left right keyType valueType catchall".split(" ");

/** Inputs that have passed. A registry defines each tool a second time. */
const accepted = new WeakSet<object>();

const childOf = (parent: unknown, key: PropertyKey): unknown => Object(parent)[key];

/** The tool with a zod schema as its input: the same object, if it had one. Throws unless that describes an object. */
export function withZodInput(definition: ToolDefinition): Tool {
  const { name, input: given, parameters } = definition;
  if (!parameters && accepted.has(given)) return definition as Tool;
  const notAnObject = (): DidactylError =>
    new DidactylError(
      "bad_tool",
      `Give the tool ${name} an input that describes an object: z.object({ … }), another Standard Schema or a JSON Schema.`,
    );
  // A bare `{ a: z.string() }` is neither kind of schema.
  if (!(childOf(given, "safeParse") || childOf(given, "~standard") || describesObject(given))) throw notAnObject();
  if (parameters && (!isFields(parameters) || "safeParse" in parameters)) {
    throw new DidactylError("bad_tool", `The parameters of the tool ${name} must be a JSON Schema.`);
  }
  try {
    const input = asZod(given, parameters);
    // A lazy schema is left to `specOf`, which is called when the tool is put to use.
    if (parameters || (input.type === "object" && hasLazyPart(input)) || describesObject(jsonSchemaOf(input))) {
      if (!parameters) accepted.add(input);
      if (input === given) return definition as Tool;
      // A tool may be an instance of a class, whose methods a copy would lack.
      return Object.setPrototypeOf({ ...definition, input, run: definition.run.bind(definition) }, definition);
    }
  } catch (error) {
    throw badInput(definition, error);
  }
  throw notAnObject();
}

function asZod(input: unknown, parameters?: Fields): z.ZodType {
  if (childOf(input, "_zod") && childOf(input, "safeParse")) return input as z.ZodType;
  const standard = childOf(input, "~standard") as StandardSchema["~standard"] | undefined;
  const { vendor = "zod", jsonSchema } = standard ?? {};
  const isZod = vendor === "zod" && childOf(input, "safeParse");
  // Any version of zod checks arguments as ours does, but only version 4 can be converted.
  if (isZod && parameters) return input as z.ZodType;
  if (standard || isZod) {
    const shown = parameters ?? jsonSchema?.input({ target: "draft-2020-12" });
    if (standard && shown) return wrap((value) => standard.validate(value), shown);
    throw new Error(`this ${vendor} schema gives no JSON Schema${CONVERTERS[vendor] ?? ""}`);
  }
  checkKeywords(input, input);
  const schema: Fields = JSON.parse(JSON.stringify(input));
  return wrap(async (value) => (await import("./json-schema.ts")).validate(schema, value), schema);
}

function wrap(validate: StandardSchema["~standard"]["validate"], jsonSchema: Fields): Wrapped {
  const schema = z.unknown().transform((input, context) => {
    function report(result: Validation<unknown>): unknown {
      if (!result.issues) return result.value;
      for (const { message, path: steps = [] } of result.issues) {
        const path = Array.from(steps, (step) => (typeof step === "object" ? step.key : step));
        // Only a value of the wrong type is repaired, and the standard has no code for that.
        const code = isMistyped(jsonSchema, input, path) ? "invalid_type" : "custom";
        context.issues.push({ code, message, path, input } as z.core.$ZodRawIssue);
      }
      return z.NEVER;
    }
    const result = validate(input);
    return result instanceof Promise ? result.then(report) : report(result);
  });
  return Object.assign(schema, { jsonSchema });
}

function isMistyped(schema: unknown, value: unknown, [key, ...rest]: PropertyKey[]): boolean {
  if (key !== undefined) {
    const inner = Array.isArray(value) ? childOf(schema, "items") : childOf(childOf(schema, "properties"), key);
    return isMistyped(inner, childOf(value, key), rest);
  }
  const types = String(childOf(schema, "type") ?? typeof value);
  return !types.replace("integer", "number").includes(typeof value);
}

/** Throws on the mistakes in a JSON Schema that would fail every call, or make the validator throw. */
function checkKeywords(schema: unknown, root: unknown): void {
  if (typeof schema === "boolean") return;
  if (!isFields(schema) || "~standard" in schema) throw new Error("a part of it is no JSON Schema");
  const { type = [], required = [], pattern = "", $ref, properties, $defs, definitions } = schema;
  if (![type].flat().every((name) => JSON_TYPE.test(String(name)))) throw new Error(`JSON has no type "${type}"`);
  if (!Array.isArray(required)) throw new Error('"required" must be a list of names');
  new RegExp(String(pattern), "u");
  // Only a plain pointer is followed here. An `$id` or an `$anchor` can give any other reference a meaning.
  const isPointer = typeof $ref === "string" && /^#\/[^~%]*$/.test($ref);
  const isLost = isPointer
    ? $ref.split("/").slice(1).reduce(childOf, root) === undefined
    : /^[^#]/.test(String($ref ?? "")) && !JSON.stringify(root).includes('"$id"');
  if (isLost) throw new Error(`${$ref} is not in it`);
  const named = [properties, $defs, definitions].flatMap((each) => Object.values(each ?? {}));
  const listed = [schema.items, schema.prefixItems, schema.anyOf, schema.oneOf, schema.allOf].flat();
  for (const inner of [...named, ...listed]) if (inner !== undefined) checkKeywords(inner, root);
}

/**
 * Whether a zod schema has a `z.lazy` or a getter. That may name a schema which is declared further down, and zod would
 * remember the failure of a look that came too early.
 */
function hasLazyPart(root: z.ZodType): boolean {
  const parts = new Set([root]);
  for (const part of parts) {
    const def = Object(part._zod?.def);
    if (def.getter) return true;
    if (def.type === "object") {
      // Reading `shape` would run its getters. Where zod allows that, it is looked at unread.
      const raw = childOf(Object.getOwnPropertyDescriptor(def, "shape")?.get, "raw");
      const shape = raw ?? shapeOrNothing(def);
      if (!shape) return true;
      for (const { get, value } of Object.values(Object.getOwnPropertyDescriptors(shape))) {
        if (get) return true;
        if (value) parts.add(value);
      }
    }
    for (const key of INNER) if (def[key]) for (const inner of [def[key]].flat()) parts.add(inner);
  }
  return false;
}

function shapeOrNothing(def: { shape: object }): object | undefined {
  try {
    return def.shape;
  } catch {
    return undefined;
  }
}

/** Whether a JSON Schema describes an object, as a model's arguments always are. */
function describesObject(schema: unknown): boolean {
  if (!isFields(schema)) return false;
  const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (schema.type) return [schema.type].flat().includes("object");
  return Array.isArray(branches) ? branches.some(describesObject) : Boolean(schema.properties ?? schema.$ref);
}
