import type { Network } from "@didactyl/nostr";
import type { AgentEvents } from "./agent.ts";
import type { People } from "./people.ts";
import type { Settings } from "./settings/schema.ts";

export type Emit = <Name extends keyof AgentEvents>(name: Name, ...event: Parameters<AgentEvents[Name]>) => void;

/** What every part of a started agent is handed. */
export interface Base extends Network {
  emit: Emit;
  redact(text: string): string;
  settings(): Settings;
  timezone(): string;
  people: People;
}
