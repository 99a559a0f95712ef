import { DidactylError, type Fields, messageOf } from "@didactyl/util";
import * as z from "zod";

/** A schema of another kind inside a zod one, with the JSON Schema that zod could not work out from that. */
export type Wrapped = z.ZodType & { jsonSchema?: Fields };

const converted = new WeakMap<z.ZodType, Fields>();

/** The JSON Schema of what a model must write. Throws if there is none. */
export function jsonSchemaOf(input: Wrapped): Fields {
  const { $schema: _, ...schema } = converted.get(input) ?? input.jsonSchema ?? convert(input);
  converted.set(input, schema);
  return schema;
}

/** zod spells out the safe-integer range, which costs tokens and tells a model nothing. */
function override({ jsonSchema }: { jsonSchema: Fields }): void {
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}

function convert(input: z.ZodType): Fields {
  // From 4.2 on, another copy of zod converts its own schemas. Ours would drop the types of its described fields.
  const theirs = input._zod.version !== z.unknown()._zod.version && input["~standard"].jsonSchema;
  if (theirs) return theirs.input({ target: "draft-2020-12", libraryOptions: { override } });
  // Before 4.1.13, each copy of zod kept descriptions in a registry of its own.
  const metadata = { get: (each: z.ZodType) => each.meta?.() ?? z.globalRegistry.get(each) };
  return z.toJSONSchema(input, { io: "input", override, metadata: metadata as typeof z.globalRegistry });
}

export function badInput({ name, input }: { name: string; input: object }, error: unknown): DidactylError {
  const fix =
    "~standard" in input || "safeParse" in input ? " Change it, or give its JSON Schema as `parameters`." : "";
  return new DidactylError("bad_tool", `The input of the tool ${name} cannot be used: ${messageOf(error)}.${fix}`);
}
