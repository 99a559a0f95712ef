export { type CatalogOptions, type LlmSettings, type ModelCatalog, modelCatalog } from "./openai/catalog.ts";
export { type OpenAIOptions, openaiCompatible } from "./openai/client.ts";
export { PROVIDERS, type ProviderName, type ProviderPreset } from "./openai/providers.ts";
