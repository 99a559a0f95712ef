import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { parseArguments } from "./arguments.ts";

const input = z.object({ n: z.int().optional(), text: z.string().optional(), list: z.array(z.int()).optional() });
const parse = (json) => parseArguments({ name: "tool", input }, json);

test.each([
  [" ", {}],
  ["null", {}],
  ['{"n":null}', {}],
  ['{"n":"3","text":4}', { n: 3, text: "4" }],
  ['{"list":"[\\"1\\",2]"}', { list: [1, 2] }],
])("%j is read as %j", (json, value) => expect(parse(json)).toEqual(value));

test.each([
  ['{"n":', "not valid JSON"],
  ['{"n":"three"}', "Bad arguments for tool. n:"],
  ['{"list":[null]}', "list.0:"],
  ["[]", "arguments:"],
])("%j is refused with its cause", (json, cause) => expect(() => parse(json)).toThrow(cause));

test("arguments past the size limit are refused", () => {
  expect(() => parse(JSON.stringify({ text: "a".repeat(1_000_000) }))).toThrow("characters long");
});

test("valid arguments are never changed, even text that looks like JSON", () => {
  const valid = fc.record({ n: fc.integer(), text: fc.oneof(fc.string(), fc.json()), list: fc.array(fc.integer()) });
  fc.assert(
    fc.property(valid, (value) => void expect(parse(JSON.stringify(value))).toEqual(value)),
    { seed: 5 },
  );
});

test("any JSON gives valid arguments or bad_arguments", () => {
  const values = fc.dictionary(fc.constantFrom("n", "text", "list", "__proto__"), fc.oneof(fc.jsonValue(), fc.json()));
  const property = fc.property(values, (value) => {
    try {
      return input.safeParse(parse(JSON.stringify(value))).success;
    } catch (error) {
      return error.code === "bad_arguments";
    }
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
