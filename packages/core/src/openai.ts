// The first release's entry. `@didactyl/core/models` has all of this, and more.
export {
  type CatalogOptions,
  type LlmSettings,
  type ModelCatalog,
  modelCatalog,
  type OpenAIOptions,
  openaiCompatible,
  PROVIDERS,
  type ProviderName,
  type ProviderPreset,
} from "./models.ts";
