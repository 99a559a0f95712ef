export { chatCompletionsHandler } from "./testing/handler.ts";
export { runTool, type ToolRun } from "./testing/run-tool.ts";
export { call, type Move, type Script, type ScriptedCall, type Seen } from "./testing/script.ts";
export { type ScriptedModel, scriptedModel } from "./testing/scripted-model.ts";
