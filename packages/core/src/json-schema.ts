// Checks arguments against a plain JSON Schema. It loads with the first such call, and needs no `eval`.

import { type OutputUnit, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { type Fields, isFields } from "@didactyl/util";
import type { Issue, Validation } from "./input-types.ts";

const validators = new WeakMap<Fields, Validator>();

function draftOf({ $schema }: Fields): SchemaDraft {
  const named = String($schema);
  return named.includes("draft-04") ? "4" : /draft-0[67]/.test(named) ? "7" : "2020-12";
}

function issueOf({ instanceLocation, keyword, error }: OutputUnit): Issue {
  const steps = instanceLocation.split("/").slice(1);
  return {
    path: steps.map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~")),
    message: keyword === "false" ? "Not allowed. Leave it out." : error.replace(/\.$/, ""),
  };
}

/** These only say that something inside failed, and that is reported too. */
const SUMMARY = /^(\$ref|allOf|if|(additional|pattern|unevaluated|prefix)?(properties|items))$/i;

export function validate(schema: Fields, value: unknown): Validation<unknown> {
  if (!isFields(value)) return { issues: [{ message: "Expected an object" }] };
  // The validator writes on the schema that it is given.
  const validator = validators.get(schema) ?? new Validator(structuredClone(schema), draftOf(schema), false);
  validators.set(schema, validator);
  const { valid, errors } = validator.validate(value);
  if (valid) return { value };
  const causes = errors.filter(({ keyword }) => !SUMMARY.test(keyword));
  return { issues: (causes.length > 0 ? causes : errors).map(issueOf) };
}
