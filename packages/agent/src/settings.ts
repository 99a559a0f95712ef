export { PROVIDERS, parseHttpUrl } from "@didactyl/core/models";
export { changedSettings } from "./settings/paths.ts";
export { listOf, numeric, parsedBy, type Settings, settingsSchema } from "./settings/schema.ts";
export { PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS, tryModel } from "./settings/setup.ts";
export { type StateSummary, summariseState } from "./settings/summary.ts";
