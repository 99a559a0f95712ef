import type { ApiName } from "../apis/api.ts";

export type ProviderName = "openai" | "openrouter" | "ppq" | "anthropic" | "ollama" | "llamacpp";

export interface ProviderPreset {
  label: string;
  baseUrl: string;
  /** A model to suggest during setup. */
  model?: string;
  needsKey: boolean;
  /** The wire format to begin with, if not chat completions. */
  api?: ApiName;
}

export const PROVIDERS: Record<ProviderName, ProviderPreset> = {
  openai: {
    label: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    model: "gpt-6-luna",
    needsKey: true,
    api: "responses",
  },
  openrouter: {
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    model: "anthropic/claude-haiku-5.5",
    needsKey: true,
  },
  ppq: { label: "PPQ", baseUrl: "https://api.ppq.ai/v1", model: "claude-haiku-4.5", needsKey: true },
  anthropic: {
    label: "Anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    model: "claude-haiku-5-5",
    needsKey: true,
    api: "messages",
  },
  ollama: { label: "Ollama", baseUrl: "http://127.0.0.1:11434/v1", model: "qwen3", needsKey: false, api: "ollama" },
  // llama-server answers with the model it has loaded, whatever name is asked for.
  llamacpp: { label: "llama.cpp", baseUrl: "http://127.0.0.1:8080/v1", model: "default", needsKey: false },
};

const NAMES = Object.keys(PROVIDERS) as ProviderName[];

/** Takes the name as people write it: "OpenAI", "llama.cpp". */
export function providerNamed(name: string): ProviderName | undefined {
  const plain = name.toLowerCase().replace(/[^a-z]/g, "");
  return NAMES.find((each) => each === plain);
}

export function providerAt({ origin }: URL): ProviderName | undefined {
  return NAMES.find((name) => new URL(PROVIDERS[name].baseUrl).origin === origin);
}
