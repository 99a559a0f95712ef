export { DidactylError, defineTool, type Model, type Tool } from "@didactyl/core";
export { openaiCompatible } from "@didactyl/core/openai";
export { type LocalStorage, relayPool, type Transport } from "@didactyl/nostr";
export type { Signer } from "@didactyl/signer-interface";
export { keySigner } from "@didactyl/signer-interface/key";
export type { SkillDraft } from "@didactyl/skills";
export type * from "./agent.ts";
export { createAgent } from "./create-agent.ts";
export type { Settings } from "./settings/schema.ts";
