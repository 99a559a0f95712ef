import type { Label, Step } from "@didactyl/core";
import * as z from "zod";

const fields = z.record(z.string(), z.unknown());

export const labelsSchema: z.ZodType<Label[]> = z.array(z.enum(["foreign", "private"]));

/** A completion or a tool result, as it is stored. */
export const stepSchema: z.ZodType<Step> = z.discriminatedUnion("role", [
  z.object({
    role: z.literal("assistant"),
    content: z.string(),
    calls: z
      .array(z.object({ id: z.string(), name: z.string(), arguments: z.string(), native: fields.optional() }))
      .optional(),
    native: z.object({ provider: z.string(), fields }).optional(),
    cutOff: z.boolean().optional(),
    foreign: z.boolean().optional(),
  }),
  z
    .object({
      role: z.literal("tool"),
      callId: z.string(),
      content: z.string(),
      success: z.boolean().optional(),
      kept: z.string().optional(),
      shown: z.enum(["part", "stub"]).optional(),
    })
    // The first release stored a result's success only in its JSON.
    .transform((step) => ({ ...step, success: step.success ?? step.content.startsWith('{"success":true') })),
]);
