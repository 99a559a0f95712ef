import * as z from "zod";

/** A path in the workspace, as a tool's argument. */
export const path = z
  .string()
  .trim()
  .max(1024)
  .refine((text) => !text.includes("\0"), "must not hold a NUL");
