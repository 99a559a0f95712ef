import type * as z from "zod";

/** Holds zod's converter to JSON Schema once converter.ts has loaded. See late-schemas-plugin.ts. */
export const slot: { convert?: typeof z.toJSONSchema } = {};
