import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText } from "ai";
import { MODEL_URL, runBot, SYSTEM } from "./bot.ts";

const model = createOpenAICompatible({ name: "scripted", baseURL: MODEL_URL, apiKey: "none" })("scripted");

runBot(async (messages) => (await generateText({ model, system: SYSTEM, messages })).text);
