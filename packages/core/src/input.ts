// A tool's input may be written in any schema library, or as a JSON Schema. From `defineTool` on it is a zod schema, so
// that all who check or show a tool deal with one kind.

import { type Fields, isFields } from "@didactyl/util";
import * as z from "zod";
import type { StandardSchema, Validation } from "./input-types.ts";

/** A schema of another kind inside a zod one, with the JSON Schema that zod could not work out from that. */
type Wrapped = z.ZodType & { jsonSchema?: Fields };

const JSON_TYPE = /^(string|number|integer|boolean|null|array|object)$/;

const childOf = (parent: unknown, key: PropertyKey): unknown => Object(parent)[key];

/** Zod's own schemas pass as they are, whatever their version. Throws if `input` is malformed. */
export function asZod(input: unknown, parameters?: Fields): z.ZodType {
  if (childOf(input, "safeParse")) return input as z.ZodType;
  const standard = childOf(input, "~standard") as StandardSchema["~standard"] | undefined;
  if (standard) return wrap((value) => standard.validate(value), parameters ?? convert(input));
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

function convert(input: unknown): Fields {
  if (childOf(input, "_zod")) {
    return z.toJSONSchema(input as z.ZodType, {
      io: "input",
      // Before 4.1.13, each copy of zod kept descriptions in a registry of its own.
      metadata: { get: (each: z.ZodType) => each.meta?.() ?? z.globalRegistry.get(each) } as typeof z.globalRegistry,
      // zod spells out the safe-integer range, which costs tokens and tells a model nothing.
      override: ({ jsonSchema }) => {
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      },
    });
  }
  const { vendor = "zod", jsonSchema } = (input as Partial<StandardSchema>)["~standard"] ?? {};
  if (jsonSchema) return jsonSchema.input({ target: "draft-2020-12" });
  const hint = {
    zod: " (zod-to-json-schema makes one)",
    valibot: " (toStandardJsonSchema from @valibot/to-json-schema adds one)",
  }[vendor];
  throw new Error(`this ${vendor} schema gives no JSON Schema${hint ?? ""}`);
}

/**
 * Whether a zod schema has a `z.lazy` or a getter. That may name a schema which is declared further down, and zod would
 * remember the failure of a look that came too early.
 */
export function hasLazyPart(root: z.ZodType): boolean {
  const parts = new Set<unknown>([root]);
  try {
    for (const part of parts) {
      const def = Object(childOf(childOf(part, "_zod"), "def"));
      const shape = childOf(Object.getOwnPropertyDescriptor(def, "shape")?.get, "raw") ?? def.shape;
      if (def.getter || Object.values(Object.getOwnPropertyDescriptors(shape ?? {})).some(({ get }) => get))
        return true;
      for (const inner of [...Object.values(def), ...Object.values(shape ?? {})].flat()) parts.add(inner);
    }
    return false;
  } catch {
    return true;
  }
}

const converted = new WeakMap<z.ZodType, Fields>();

/** The JSON Schema of what a model must write. Throws if there is none. */
export function jsonSchemaOf(input: Wrapped): Fields {
  const { $schema: _, ...schema } = converted.get(input) ?? input.jsonSchema ?? convert(input);
  converted.set(input, schema);
  return schema;
}

/** Whether a JSON Schema describes an object, as a model's arguments always are. */
export function describesObject(schema: unknown): boolean {
  if (!isFields(schema)) return false;
  const branches = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (schema.type) return [schema.type].flat().includes("object");
  return Array.isArray(branches) ? branches.some(describesObject) : Boolean(schema.properties ?? schema.$ref);
}
