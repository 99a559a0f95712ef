export { DidactylError, messageOf } from "./error.ts";
export type * from "./model.ts";
export { type Action, type CallContext, defineTool, type Effect, type Label, type Tool } from "./tool.ts";
