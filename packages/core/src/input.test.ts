import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import fc from "fast-check";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod-3";
import * as z41 from "zod-4.1";
import * as z42 from "zod-4.2";
import { checkArguments, createToolRegistry, defineTool, parseArguments, specOf } from "./index.ts";

const base = { name: "weather", description: "The forecast.", effect: "none", run() {} };
const define = (input, more = {}) => defineTool({ ...base, input, ...more });

const json = Object.freeze({
  type: "object",
  properties: { city: { type: "string", description: "A city" }, days: { type: "integer", minimum: 2 } },
  required: ["city"],
});
const inZod = (zod) =>
  zod.object({ city: zod.string().describe("A city"), days: zod.number().int().min(2).optional() });
const inValibot = v.object({
  city: v.pipe(v.string(), v.description("A city")),
  days: v.optional(v.pipe(v.number(), v.integer(), v.minValue(2))),
});

describe.each([
  ["zod", inZod(z)],
  ["another copy of zod, at 4.1", inZod(z41)],
  ["another at 4.2", inZod(z42)],
  ["zod 3", inZod(z3), { parameters: json }],
  ["Valibot", toStandardJsonSchema(inValibot)],
  ["Valibot with parameters", inValibot, { parameters: json }],
  ["ArkType", type({ city: type("string").describe("A city"), "days?": "number.integer >= 2" })],
  ["a JSON Schema", json],
])("an input in %s", (_, input, more) => {
  const tool = define(input, more);

  test("is shown to the model with its descriptions and limits", () => {
    expect(specOf(tool).parameters).toEqual(json);
  });

  test("takes good arguments, and repairs a model's slips", async () => {
    expect(await checkArguments(tool, '{"city":"Oslo","days":3}')).toEqual({ city: "Oslo", days: 3 });
    expect(await checkArguments(tool, '{"city":1010,"days":"3"}')).toEqual({ city: "1010", days: 3 });
    expect(await checkArguments(tool, '{"city":"7","days":null}')).toEqual({ city: "7" });
  });

  test.each([
    ['{"city":"Oslo","days":1}', /^Bad arguments for weather\. days: [^;]*2/],
    ['{"city":"Oslo","days":"many"}', /days: .*(number|integer)/],
    ["{}", /city/],
    ["[]", /Bad arguments/],
  ])("refuses %s with its cause", async (text, message) => {
    await expect(checkArguments(tool, text)).rejects.toMatchObject({
      code: "bad_arguments",
      message: expect.stringMatching(message),
    });
  });

  test("gives valid arguments or bad_arguments for any JSON", async () => {
    const values = fc.dictionary(fc.constantFrom("city", "days", "a/%é~"), fc.oneof(fc.jsonValue(), fc.json()));
    const isSound = (value) =>
      checkArguments(tool, JSON.stringify(value)).then(
        (checked) => inZod(z).safeParse(checked).success || !Number.isSafeInteger(checked.days),
        (error) => error.code === "bad_arguments",
      );
    await fc.assert(fc.asyncProperty(values, isSound), { seed: 5, numRuns: 30 });
  });

  test("survives a copy of the tool, and a second definition", () => {
    expect(specOf(defineTool({ ...tool, name: "other" })).parameters).toEqual(json);
  });
});

test("run gets what the schema makes of the arguments, even if that takes a while", async () => {
  const upper = v.objectAsync({
    city: v.pipeAsync(
      v.string(),
      v.transformAsync(async (city) => city.toUpperCase()),
    ),
  });
  const later = z.object({ city: z.string() }).transform(async ({ city }) => ({ city: city.toUpperCase() }));
  for (const tool of [define(upper, { parameters: json }), define(later)]) {
    expect(await checkArguments(tool, '{"city":"Oslo"}')).toEqual({ city: "OSLO" });
    expect(() => parseArguments(tool, '{"city":"Oslo"}')).toThrow("Use checkArguments");
  }
  expect(parseArguments(define(toStandardJsonSchema(inValibot)), '{"city":1}')).toEqual({ city: "1" });
});

test("a JSON Schema is checked in full, and each cause is named once", async () => {
  const tool = define({
    type: "object",
    properties: { tags: { type: "array", items: { $ref: "#/$defs/tag" } }, kind: { enum: ["a", "b"] } },
    additionalProperties: false,
    $defs: { tag: { type: "string", pattern: "^#" } },
  });
  await expect(checkArguments(tool, '{"tags":["#a","b"],"kind":"c","a/b":1}')).rejects.toThrow(
    /^Bad arguments for weather\. tags\.1: [^;]*pattern[^;]*; kind: [^;]*\["a","b"\]; a\/b: Not allowed[^;]*$/,
  );
});

test.each([
  [{ name: "the weather" }, "Use up to 64 letters"],
  [{ name: undefined }, "is no tool name"],
  [{ run: undefined, execute() {} }, "a run function"],
  [{ effect: "write" }, "one of none, fetch"],
  [{ input: undefined }, "an input that describes an object"],
  [{ input: undefined, parameters: json }, "an input that describes an object"],
  [{ input: { city: z.string() } }, "z.object("],
  [{ input: z.string() }, "describes an object"],
  [{ input: type("string[]") }, "describes an object"],
  [{ input: { type: "array" } }, "describes an object"],
  [{ parameters: z.object({}) }, "must be a JSON Schema"],
  [{ input: z.object({ at: z.date() }) }, /Date cannot.*`parameters`/],
  [{ input: z41.object({ at: z41.date() }) }, "`parameters`"],
  [{ input: inZod(z3) }, /zod-to-json-schema.*`parameters`/],
  [{ input: inValibot }, /toStandardJsonSchema.*`parameters`/],
  [{ input: { type: "object", properties: { city: z.string() } } }, "no JSON Schema"],
  [{ input: { type: "object", properties: { city: "string" } } }, "no JSON Schema"],
  [{ input: { type: "object", properties: { days: { type: "int" } } } }, 'no type "int"'],
  [{ input: { type: "object", properties: { city: { required: true } } } }, "a list of names"],
  [{ input: { type: "object", properties: { city: { pattern: "(" } } } }, "regular expression"],
  [{ input: { type: "object", properties: { city: { $ref: "#/$defs/city" } } } }, "#/$defs/city is not in it"],
  [{ input: { type: "object", properties: { city: { $ref: "city.json" } } } }, "city.json is not in it"],
])("a tool that cannot run is refused with the fix (%#)", (change, fix) => {
  const attempt = () => define(json, change);
  expect(attempt).toThrow(fix);
  expect(attempt).toThrow(expect.objectContaining({ code: "bad_tool" }));
});

test("what the first release took is still taken, and is handed back as it is", async () => {
  const own = { safeParse: (data) => ({ success: true, data }) };
  for (const more of [
    { input: mini.object({ city: mini.string() }) },
    { input: z.object({ city: z.string(), at: z.coerce.date().optional() }), parameters: json },
    { input: own, parameters: json },
    { input: inZod(z), description: undefined },
  ]) {
    const tool = { ...base, ...more };
    expect(defineTool(tool)).toBe(tool);
    expect(await checkArguments(tool, '{"city":"Oslo"}')).toEqual({ city: "Oslo" });
  }
});

test("a zod schema may name one that is declared after the tool", () => {
  const tools = [z, z41].flatMap((zod) => [
    define(zod.object({ place: zod.lazy(() => place).optional() })),
    define(
      zod.object({
        get place() {
          return place;
        },
      }),
    ),
  ]);
  const place = z.string().describe("A place");
  for (const tool of tools) {
    expect(specOf(tool).parameters.properties).toEqual({ place: { type: "string", description: "A place" } });
    expect(parseArguments(tool, '{"place":"Oslo"}')).toEqual({ place: "Oslo" });
  }
});

test("a registry takes a tool that did not pass through defineTool, even an instance of a class", async () => {
  class Weather {
    name = "weather";
    input = json;
    #sky = "clear";
    effect() {
      return { effect: "none" };
    }
    run() {
      return this.#sky;
    }
  }
  const registry = createToolRegistry();
  registry.add([new Weather()]);
  const tool = registry.find("weather");
  expect([tool.effect(), tool.run(await checkArguments(tool, '{"city":"Oslo"}'))]).toEqual([
    { effect: "none" },
    "clear",
  ]);
});
