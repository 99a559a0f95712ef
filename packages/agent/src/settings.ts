export { listModels, PROVIDERS } from "@didactyl/core/models";
export { parseHttpUrl } from "@didactyl/util";
export { changedSettings } from "./settings/paths.ts";
export { listOf, numeric, parsedBy, type Settings, settingsSchema } from "./settings/schema.ts";
export { findLocalServers, type LocalServer, PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS, tryModel } from "./settings/setup.ts";
export { type StateSummary, summariseState } from "./settings/summary.ts";
export { type Trial, type TrialOptions, trialModel } from "./settings/trial.ts";
