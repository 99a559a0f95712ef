export { API_NAMES, type ApiName } from "./apis/api.ts";
export { type CatalogOptions, type ModelCatalog, modelCatalog } from "./models/catalog.ts";
export { connectModel, listModels, type OpenAIOptions, openaiCompatible } from "./models/connect.ts";
export { apiBaseOf } from "./models/endpoint.ts";
export type { ModelFetch, ModelResponse } from "./models/http.ts";
export type { EndpointOptions, ModelOptions, Prices } from "./models/options.ts";
export { PROVIDERS, type ProviderName, type ProviderPreset } from "./models/providers.ts";
export { type EndpointSettings, type LlmSettings, providersOf, sameEndpoint } from "./models/routes.ts";
