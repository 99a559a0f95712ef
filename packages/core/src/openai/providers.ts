export type ProviderName = "openai" | "openrouter" | "ppq" | "anthropic" | "ollama" | "llamacpp";

export interface ProviderPreset {
  label: string;
  baseUrl: string;
  /** A model to suggest during setup. */
  model?: string;
  needsKey: boolean;
}

export const PROVIDERS: Record<ProviderName, ProviderPreset> = {
  openai: { label: "OpenAI", baseUrl: "https://api.openai.com/v1", model: "gpt-4o-mini", needsKey: true },
  openrouter: {
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-haiku-4.5",
    needsKey: true,
  },
  ppq: { label: "PPQ", baseUrl: "https://api.ppq.ai/v1", model: "claude-haiku-4.5", needsKey: true },
  anthropic: { label: "Anthropic", baseUrl: "https://api.anthropic.com/v1", model: "claude-haiku-4-5", needsKey: true },
  ollama: { label: "Ollama", baseUrl: "http://127.0.0.1:11434/v1", model: "qwen3", needsKey: false },
  // llama-server answers with the model it has loaded, whatever name is asked for.
  llamacpp: { label: "llama.cpp", baseUrl: "http://127.0.0.1:8080/v1", model: "default", needsKey: false },
};

/** Takes the name as people write it: "OpenAI", "llama.cpp". */
export function presetFor(name: string): ProviderPreset | undefined {
  const plain = name.toLowerCase().replace(/[^a-z]/g, "");
  return Object.entries(PROVIDERS).find(([key]) => key === plain)?.[1];
}
