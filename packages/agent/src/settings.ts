export { PROVIDERS } from "@didactyl/core/openai";
export { changedSettings } from "./settings/paths.ts";
export { listOf, numeric, parsedBy, parseHttpUrl, type Settings, settingsSchema } from "./settings/schema.ts";
export { PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS, tryModel } from "./settings/setup.ts";
export { type StateSummary, summariseState } from "./settings/summary.ts";
