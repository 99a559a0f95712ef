// Each server compiles or checks tool schemas in its own way, and one keyword that it dislikes fails the whole
// request. So a schema is rebuilt from the keywords that are known to pass. Calls are still checked against the
// tool's full schema, and a call that breaks a rule which the model was not shown gets that rule as its error.

import { type Fields, isFields } from "@didactyl/util";
import type { ToolSpec } from "../model.ts";

/** `common` suits every server that we know. `plain` is for one that refuses even that: types and descriptions only. */
export type SchemaLevel = "common" | "plain";

const TYPES = ["string", "number", "integer", "boolean", "array", "object"];
const PORTABLE_NAME = /^[\w.-]{1,64}$/;
/** Azure's limit. */
const PLAIN_DESCRIPTION = 1024;
const MAX_DEPTH = 12;
/** References can multiply a small schema into a huge one. */
const MAX_NODES = 2000;

const fieldsIn = (value: unknown): Fields => (isFields(value) ? value : {});
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function combine(a: Fields, b: Fields): Fields {
  const isObject = a.properties || b.properties;
  const properties = { ...fieldsIn(a.properties), ...fieldsIn(b.properties) };
  return { ...a, ...b, ...(isObject ? { properties, required: [...listIn(a.required), ...listIn(b.required)] } : {}) };
}

function typeOfValue(value: unknown): string {
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

function simplify(root: Fields, level: SchemaLevel): Fields {
  let nodes = 0;

  /** Takes in `$ref` and `allOf`. `path` holds the references on the way here, so that one to itself ends. */
  function flatten(value: unknown, path: string[]): Fields {
    const { $ref, allOf, ...own } = fieldsIn(value);
    if (++nodes > MAX_NODES) return {};
    const parts = listIn(allOf);
    if (typeof $ref === "string") {
      const steps = $ref.split("/").slice(1);
      const target = steps.reduce<unknown>(
        (at, step) => fieldsIn(at)[step.replaceAll("~1", "/").replaceAll("~0", "~")],
        root,
      );
      if (path.includes($ref)) return { type: fieldsIn(target).type, ...own };
      path.push($ref);
      if ($ref.startsWith("#")) return combine(flatten(target, path), flatten({ allOf, ...own }, path));
    }
    return [...parts.map((part) => flatten(part, path)), own].reduce(combine, {});
  }

  function objectOf(schema: Fields, path: string[], depth: number): Fields {
    const required = listIn(schema.required);
    const isKept = (name: string): boolean => level === "common" || PORTABLE_NAME.test(name) || required.includes(name);
    const entries = Object.entries(fieldsIn(schema.properties)).filter(
      ([name, inner]) => inner !== false && isKept(name),
    );
    const names = entries.map(([name]) => name).filter((name) => required.includes(name));
    const extra = schema.additionalProperties ?? (schema.patternProperties ? true : undefined);
    return {
      ...((entries.length > 0 || depth === 0) && {
        properties: Object.fromEntries(entries.map(([name, inner]) => [name, build(inner, path, depth + 1)])),
      }),
      ...(names.length > 0 && { required: names }),
      // A grammar forbids further keys unless the schema allows them.
      ...(level === "common" && Boolean(extra) && { additionalProperties: true }),
    };
  }

  function build(value: unknown, outer: string[], depth: number): Fields {
    const path = [...outer];
    const schema = depth > MAX_DEPTH ? {} : flatten(value, path);
    const { anyOf, oneOf, description: words, format, ...rest } = schema;
    const hint = [words, typeof format === "string" && `(${format})`].filter((text) => typeof text === "string");
    const description = hint.length > 0 ? { description: hint.join(" ") } : {};

    const values = listIn("const" in schema ? [schema.const] : schema.enum).filter((each) => each !== null);
    const stated = [schema.type].flat().filter((type) => TYPES.includes(String(type)));
    const types = stated.length > 0 ? stated : [...new Set(values.map(typeOfValue))];
    const branches = anyOf || oneOf ? listIn(anyOf ?? oneOf) : types.length > 1 ? types.map((type) => ({ type })) : [];
    if (branches.length > 0) {
      // Null is left out: an argument that is not wanted can be omitted.
      const built = branches
        .filter((branch) => fieldsIn(branch).type !== "null")
        .map((branch) => build({ allOf: [rest, branch] }, path, depth + 1));
      const distinct = [...new Map(built.map((each) => [JSON.stringify(each), each])).values()];
      if (distinct.length > 1 && level === "common") return { anyOf: distinct, ...description };
      const isChoice = distinct.every((each) => each.enum);
      return {
        ...distinct[0],
        ...(isChoice && distinct.length > 1 && { enum: distinct.flatMap((each) => each.enum) }),
        ...description,
      };
    }

    const type =
      types[0] ?? (schema.properties ? "object" : schema.items ? "array" : level === "plain" ? "string" : undefined);
    const built: Fields = { ...(type ? { type } : {}), ...description };
    const choices = values.filter((each) => (type === "number" ? typeof each : typeOfValue(each)) === type);
    if (choices.length > 0 && type === "string") built.enum = choices;
    else if (choices.length > 0)
      built.description = `${built.description ?? ""} One of ${JSON.stringify(choices)}.`.trim();
    if (type === "object") Object.assign(built, objectOf(schema, path, depth));
    if (type === "array") {
      const items = [schema.prefixItems, schema.items].flat().filter(isFields);
      built.items = build(items.length > 1 ? { anyOf: items } : items[0], path, depth + 1);
    }
    if (level === "plain") return built;
    const isNumber = type === "number" || type === "integer";
    for (const name of ["minimum", "maximum"])
      if (isNumber && Math.abs(Number(schema[name] ?? Number.NaN)) < 2 ** 31) built[name] = Number(schema[name]);
    if (["string", "number", "boolean"].includes(typeof schema.default)) built.default = schema.default;
    return built;
  }

  // No server takes alternatives at the top, so their properties are offered together, and none as required.
  const path = ["#"];
  const { anyOf, oneOf, ...top } = flatten(root, path);
  const offered = listIn(anyOf ?? oneOf).map((branch) => fieldsIn(flatten(branch, [...path]).properties));
  const names = new Set(offered.flatMap(Object.keys));
  const alternatives = [...names].map((name) => [name, { anyOf: offered.flatMap((each) => each[name] ?? []) }]);
  const properties = { ...Object.fromEntries(alternatives), ...fieldsIn(top.properties) };
  return { type: "object", ...objectOf({ ...top, properties }, path, 0) };
}

const simplified = { common: new WeakMap<ToolSpec, ToolSpec>(), plain: new WeakMap<ToolSpec, ToolSpec>() };

/** The tool as a server is shown it. */
export function portableSpec(spec: ToolSpec, level: SchemaLevel): ToolSpec {
  const { name, parameters } = spec;
  const description = level === "plain" ? spec.description.slice(0, PLAIN_DESCRIPTION) : spec.description;
  const portable = simplified[level].get(spec) ?? { name, description, parameters: simplify(parameters, level) };
  simplified[level].set(spec, portable);
  return portable;
}
