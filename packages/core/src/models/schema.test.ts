import fc from "fast-check";
import { expect, test } from "vitest";
import { ok } from "../../test/endpoint.ts";
import { serve } from "../../test/server.ts";

async function sentFor(parameters) {
  const { ask, last } = serve(ok);
  await ask({ tools: [{ name: "t", description: "t", parameters }] });
  return last().tools[0].function.parameters;
}

const text = { type: "string" };

test.each([
  [
    { ...text, pattern: "^\\p{L}+$", maxLength: 9000, description: "A name" },
    { ...text, description: "A name" },
  ],
  [
    { ...text, format: "date-time" },
    { ...text, description: "(date-time)" },
  ],
  [{ type: "array" }, { type: "array", items: {} }],
  [
    { type: "array", prefixItems: [text, text], items: false },
    { type: "array", items: text },
  ],
  [{ type: ["string", "null"] }, text],
  [{ type: ["string", "number"] }, { anyOf: [text, { type: "number" }] }],
  [
    { oneOf: [text, { type: "null" }], description: "Or none" },
    { ...text, description: "Or none" },
  ],
  [{ const: "a" }, { ...text, enum: ["a"] }],
  [{ enum: [1, 2] }, { type: "integer", description: "One of [1,2]." }],
  [
    { type: "integer", exclusiveMinimum: 0, maximum: 5 },
    { type: "integer", maximum: 5 },
  ],
  [
    { type: "object", propertyNames: text, additionalProperties: text },
    { type: "object", additionalProperties: true },
  ],
  [{ $ref: "#/$defs/name" }, text],
  [{ $ref: "#/$defs/missing" }, {}],
  [{ $ref: "#/$defs/tree" }, { type: "object", properties: { child: { type: "object" } } }],
  [
    { allOf: [{ properties: { a: text }, required: ["a", "gone"] }, { properties: { pattern: true } }] },
    { type: "object", properties: { a: text, pattern: {} }, required: ["a"] },
  ],
])("%j goes out as %j", async (given, expected) => {
  const $defs = { name: text, tree: { type: "object", properties: { child: { $ref: "#/$defs/tree" } } } };
  expect(await sentFor({ type: "object", properties: { x: given }, $defs })).toEqual({
    type: "object",
    properties: { x: expected },
  });
});

test("alternatives at the top become optional properties", async () => {
  const branch = (kind, more) => ({ properties: { kind: { const: kind }, ...more }, required: ["kind"] });
  expect(await sentFor({ oneOf: [branch("a", { id: text }), branch("b")] })).toEqual({
    type: "object",
    properties: { kind: { anyOf: ["a", "b"].map((kind) => ({ ...text, enum: [kind] })) }, id: text },
  });
});

test("references that multiply do not blow a schema up", async () => {
  const level = (n) => ({
    properties: Object.fromEntries([..."abcdefgh"].map((name) => [name, { $ref: `#/$defs/${n + 1}` }])),
  });
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, level(n)]));
  expect(JSON.stringify(await sentFor({ ...level(-1), $defs })).length).toBeLessThan(100_000);
});

test("whatever comes in, only keywords that every server takes go out", async () => {
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, fc.constantFrom(true, false, null, {}, 7), tie("schema"));
    const list = fc.array(inner, { maxLength: 2 });
    const type = fc.constantFrom("string", "array", "object", "integer", "null", "bogus");
    const keywords = {
      type: fc.oneof(type, fc.array(type, { maxLength: 3 })),
      properties: fc.dictionary(fc.constantFrom("a", "type", "$b"), inner),
      required: fc.constantFrom(true, ["a"], ["z"]),
      enum: fc.array(fc.constantFrom("x", 1, null)),
      $ref: fc.constantFrom("#", "#/properties/a", "https://example.test/x"),
      pattern: fc.constant("\\p{C}"),
      items: fc.oneof(inner, list),
      not: inner,
      anyOf: list,
      allOf: list,
    };
    return { schema: fc.record(keywords, { requiredKeys: [] }) };
  });
  function check({ type, properties = {}, required = [], items, anyOf = [], ...rest }) {
    expect([undefined, "string", "array", "object", "integer"]).toContain(type);
    expect(["description", "enum"]).toEqual(expect.arrayContaining(Object.keys(rest)));
    expect(Object.keys(properties)).toEqual(expect.arrayContaining(required));
    expect(items !== undefined).toBe(type === "array");
    for (const inner of [...Object.values(properties), ...anyOf, items ?? []].flat()) check(inner);
  }
  const property = fc.asyncProperty(schema, async (given) => {
    const sent = await sentFor(given);
    expect([sent.type, typeof sent.properties, sent.anyOf]).toEqual(["object", "object", undefined]);
    check(sent);
  });
  await fc.assert(property, { seed: 12, numRuns: 150 });
});
