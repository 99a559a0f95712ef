// Never run: `npm run typecheck` checks that each kind of schema gives `run` the right type.
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { expectTypeOf } from "vitest";
import * as z from "zod";
import { z as z3 } from "zod-3";
import * as z41 from "zod-4.1";
import { defineTool, type Tool } from "../src/index.ts";

type Forecast = { city: string; days?: number | undefined };
const base = { name: "weather", description: "The forecast.", effect: "none" } as const;
interface Loaded {
  type?: string;
  title?: string;
}
declare const loaded: Loaded;

export const tools: Tool[] = [
  defineTool({
    ...base,
    input: z41.object({ city: z41.string(), days: z41.number().optional() }),
    run: (input) => expectTypeOf(input).toEqualTypeOf<Forecast>(),
  }),
  defineTool({
    ...base,
    input: z3.object({ city: z3.string(), days: z3.number().optional() }),
    run: (input) => expectTypeOf(input).toEqualTypeOf<Forecast>(),
  }),
  defineTool({
    ...base,
    input: toStandardJsonSchema(v.object({ city: v.string(), days: v.optional(v.number()) })),
    run: (input) => expectTypeOf(input).toEqualTypeOf<Forecast>(),
  }),
  defineTool({
    ...base,
    input: type({ city: "string", "days?": "number" }),
    effect: ({ city }) => ({ effect: "fetch", reaches: [city] }),
    run: (input) => expectTypeOf(input).toEqualTypeOf<{ city: string; days?: number }>(),
  }),
  defineTool({
    ...base,
    input: {
      type: "object",
      properties: {
        city: { type: "string", description: "A city" },
        days: { type: ["integer", "null"] },
        units: { type: "array", items: { enum: ["C", "F"] } },
        near: { anyOf: [{ const: "me" }, { type: "object" }] },
        other: { $ref: "#" },
      },
      required: ["city"],
    },
    run: (input) =>
      expectTypeOf(input).toEqualTypeOf<{
        city: string;
        days?: number | null;
        units?: ("C" | "F")[];
        near?: "me" | Record<string, unknown>;
        other?: unknown;
      }>(),
  }),
  defineTool<Forecast>({ ...base, input: loaded, run: ({ city }) => city.trim() }),
  defineTool<Forecast>({ ...base, input: z.object({ city: z.string() }), run: ({ city }) => city.trim() }),
  // @ts-expect-error The schema does not give this type.
  defineTool<Forecast>({ ...base, input: z.object({ city: z.number() }), run() {} }),
];

defineTool({ ...base, input: loaded, run: (input) => expectTypeOf(input).toEqualTypeOf<Record<string, unknown>>() });

defineTool({
  ...base,
  input: JSON.parse(""),
  run: (input) => expectTypeOf(input).toEqualTypeOf<Record<string, unknown>>(),
});

const own = defineTool({ ...base, input: z.object({ days: z.number().default(1) }), run() {} });
expectTypeOf(own.input.parse({})).toEqualTypeOf<{ days: number }>();
