import { isFields } from "@didactyl/util";
import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { showKey } from "./jsonc.ts";

/** The schema that says what may be typed, without the defaults and transforms around it. */
function typedForm(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) return typedForm(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const wrapped = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wrapped ? typedForm(schema.unwrap()) : schema;
}

function knownPaths(schema: z.core.$ZodType): string[][] {
  const form = typedForm(schema);
  if (!(form instanceof z.ZodObject)) return [];
  return Object.entries(form.shape).flatMap(([key, inner]) => [
    [key],
    ...knownPaths(inner).map((path) => [key, ...path]),
  ]);
}

/** One warning for each key, at any depth, that the schema would ignore. */
export function unknownKeys(root: z.core.$ZodType, data: unknown): string[] {
  function suggest(key: string, siblings: string[], parents: string[]): string[] {
    const name = key.slice(0, 64).toLowerCase();
    // The configs of other MCP clients have other names for this section.
    if (["mcpservers", "mcp_servers", "context_servers"].includes(name) || (name === "servers" && parents.length === 0))
      return ["mcp", "servers"];
    const nearest = closest(name, siblings);
    // A key that resembles no sibling may be a right one in the wrong place.
    const isMeant = (path: string[]): boolean => path.at(-1) === name || path.join(".") === name;
    return (distance(name, nearest) > 2 && knownPaths(root).find(isMeant)) || [...parents, nearest];
  }

  function walk(schema: z.core.$ZodType, value: unknown, parents: string[]): string[] {
    if (!isFields(value)) return [];
    const form = typedForm(schema);
    return Object.entries(value).flatMap(([key, inner]) => {
      const path = [...parents, showKey(key)];
      if (form instanceof z.ZodRecord) return walk(form.valueType, inner, path);
      if (!(form instanceof z.ZodObject)) return [];
      if (Object.hasOwn(form.shape, key)) return walk(form.shape[key], inner, path);
      const meant = suggest(key, Object.keys(form.shape), parents);
      const advice =
        meant.join(".") === key ? `Write it nested, inside "${meant[0]}": { }.` : `Did you mean "${meant.join(".")}"?`;
      return [`Unknown key "${path.join(".")}" is ignored. ${advice}`];
    });
  }
  return walk(root, data, []);
}
