export { type AiSdkModelOptions, fromAiSdk } from "./ai-sdk/model.ts";
export { type AiSdkToolOptions, toAiSdkTools } from "./ai-sdk/tools.ts";
