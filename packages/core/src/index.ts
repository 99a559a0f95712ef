export { checkArguments, parseArguments } from "./arguments.ts";
export { escapeContext, withContext } from "./context-block.ts";
export * from "./deprecated.ts";
export type * from "./description.ts";
export { actionOf, type Execution, execute, type ToolResult } from "./execute.ts";
export type { BlobStore, PackedFile, SkillFolders } from "./file-ports.ts";
export {
  allowanceFor,
  type Decision,
  decide,
  type GateContext,
  type GatedTool,
  type Standing,
  whyClosed,
} from "./gate.ts";
export type { CallApproval, LabelledMessage } from "./gated-call.ts";
export { type LoopEnd, type LoopOptions, runLoop, type Step } from "./loop.ts";
export type * from "./model.ts";
export { partOf } from "./part.ts";
export type { Purse, Receipt } from "./purse.ts";
export { refusal } from "./refusal.ts";
export { createToolRegistry, type Registry, toolRegistry } from "./registry.ts";
export { type RunOptions, type RunResult, runWithTools } from "./run-with-tools.ts";
export { cutToTokens, estimateTokens, tokensOfRequest } from "./tokens.ts";
export {
  type Action,
  type Attached,
  type CallContext,
  defineTool,
  type Effect,
  type EffectContext,
  type Label,
  specOf,
  type Tool,
  type ToolDefinition,
  type ToolNeed,
  type ToolSet,
} from "./tool.ts";
export { unansweredCalls } from "./unanswered.ts";
