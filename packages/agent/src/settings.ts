export { listModels, PROVIDERS } from "@didactyl/core/models";
export { parseHttpUrl } from "@didactyl/util";
export {
  findPaidProviders,
  type PaidProvider,
  PROVIDER_WARNING,
  type ProviderOptions,
  paidProviderAt,
  payingAt,
  priceInWords,
} from "./credit/providers.ts";
export { checkModelReference } from "./models/references.ts";
export { type InboxFault, type InboxTrialOptions, tryInbox, tryRoundTrip } from "./settings/inboxes.ts";
export { apiKeysIn, changedSettings, clearingOldEndpoint } from "./settings/paths.ts";
export { listOf, numeric, parsedBy, type Settings, settingsSchema } from "./settings/schema.ts";
export { findLocalServers, type LocalServer, PUBLIC_LOOKUP_RELAYS, PUBLIC_RELAYS, tryModel } from "./settings/setup.ts";
export { holdsAgent, type StateSummary, summariseState } from "./settings/summary.ts";
export { type Trial, type TrialOptions, trialModel } from "./settings/trial.ts";
