import type { Model } from "@didactyl/core";
import type { Transport } from "@didactyl/nostr";
import type { Signer } from "@didactyl/signer-interface";
import type { AgentOptions } from "../agent.ts";

type AsForAgents = "tools" | "storage" | "limits" | "secrets" | "lookupRelays" | "fetch" | "curve" | "clock";

export interface AssistantOptions extends Pick<AgentOptions, AsForAgents> {
  model: Model;
  /** The instructions. They are no template, and no tool or pack can add to them or change them. */
  system?: string;
  /** The user's own signer, for packs. Nothing is asked of it before a pack's tool is called. */
  signer?: Signer;
  /** The relays for packs. It is opened when the first of their tools is called. */
  transport?: Transport;
  /** In which the model is told the time, such as "Europe/Berlin". By default the system's. */
  timezone?: string;
}
