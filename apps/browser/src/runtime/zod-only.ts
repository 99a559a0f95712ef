import type { Tool } from "@didactyl/core";

/** The build puts this in place of core's `any-schema.ts`. All the page's tools have zod inputs, and its first load is tight. */
export const withZodInput = (tool: Tool): Tool => tool;
