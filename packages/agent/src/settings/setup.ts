import { DidactylError } from "@didactyl/core";
import { modelCatalog } from "@didactyl/core/models";
import type { Settings } from "./schema.ts";

/** What set-up offers. Nothing contacts these unless the owner accepts. */
export const PUBLIC_RELAYS = ["wss://relay.damus.io", "wss://nos.lol", "wss://relay.primal.net"];
export const PUBLIC_LOOKUP_RELAYS = ["wss://purplepag.es"];

/** Long enough for a local server to load its model. */
const TRY_SECONDS = 60;

/** Asks the default model for one word. Rejects with what a person can do about a failure. */
export async function tryModel(llm: Settings["llm"], fetcher?: typeof fetch): Promise<void> {
  const model = modelCatalog({ ...llm, timeout_seconds: TRY_SECONDS }, { fetch: fetcher }).default;
  if (!model) throw new DidactylError("no_model", "Give both a model and the address of its provider.");
  const signal = new AbortController().signal;
  await model.complete({ messages: [{ role: "user", content: "Say OK." }], tools: [], signal });
}
