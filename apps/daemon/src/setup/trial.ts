import { createAgent, keySigner, type Settings } from "@didactyl/agent";
import { type Trial, type TrialOptions, trialModel } from "@didactyl/agent/settings";
import { generateSecretKey } from "nostr-tools/pure";
import type { Config } from "../config/schema.ts";
import { curve } from "../curve.ts";
import type { Home } from "../home/home.ts";
import { hostTools } from "../host-tools.ts";
import { createLog } from "../log.ts";
import { modelFetch } from "../net/model-fetch.ts";
import { nodeTransport } from "../transport.ts";

/**
 * Tries a model with this home's tools. Their schemas come from a temporary agent with a throwaway key and no relay.
 */
export async function tryWithTools(
  llm: Settings["llm"],
  config: Config,
  home: Home,
  options: Omit<TrialOptions, "agent"> = {},
): Promise<Trial> {
  const silentLog = createLog("json", () => {});
  const agent = createAgent({
    signer: keySigner(generateSecretKey(), { curve }),
    transport: nodeTransport([]),
    tools: await hostTools(config, home, silentLog),
    offer: config.tools.enabled ? "core" : "none",
    role: "viewer",
    newKey: true,
    curve,
  });
  try {
    await agent.start();
    return await trialModel(llm, { fetch: modelFetch, ...options, agent });
  } finally {
    await agent.stop();
  }
}
