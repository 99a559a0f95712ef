export {
  defineTool,
  type Effect,
  type Label,
  type Model,
  type Tool,
  type ToolSet,
  type ToolSpec,
} from "@didactyl/core";
export { connectModel, type ModelOptions, type OpenAIOptions, openaiCompatible } from "@didactyl/core/models";
export { type Host, type Parcel, type RelayStatus, relayPool, type Transport } from "@didactyl/nostr";
export type { Curve, Signer } from "@didactyl/signer-interface";
export { keySigner } from "@didactyl/signer-interface/key";
export type { SkillDraft } from "@didactyl/skills";
export type { EncodedFile, SavedSkill, SkillFolder } from "@didactyl/skills/tools";
export {
  type Changes,
  type Clock,
  DidactylError,
  type ErrorCode,
  type LocalStorage,
  type WarningCode,
} from "@didactyl/util";
export type * from "./agent.ts";
export { answersBy } from "./asking.ts";
export { createAssistant } from "./assistant/create-assistant.ts";
export { type OpenTools, type OpenToolsOptions, openTools } from "./assistant/open-tools.ts";
export type { AssistantOptions } from "./assistant/options.ts";
export type { Audience } from "./audience/options.ts";
export type * from "./channels/channel.ts";
export { createAgent } from "./create-agent.ts";
export type { Rate } from "./intake/rate-limit.ts";
export { formatUsd } from "./models/usd.ts";
export type { Settings } from "./settings/schema.ts";
export type { TriggerLimits } from "./triggers/limits.ts";
