import type { Clock, LocalStorage, Warn } from "@didactyl/util";
import type { Emit } from "./events.ts";
import type { People } from "./intake/people.ts";
import type { Settings } from "./settings/schema.ts";

/** The names of the small services that parts ask for. No part is handed all of them: each picks those that it uses. */
interface Services {
  /** The agent's own key, in hex. */
  pubkey: string;
  clock: Clock;
  storage: LocalStorage;
  warn: Warn;
  emit: Emit;
  /** Fires when the agent stops. */
  stopping: AbortSignal;
  people: People;
  /** Strikes secrets out of a text. */
  redact(text: string): string;
  settings(): Settings;
  timezone(): string;
}

export type Uses<Name extends keyof Services> = Pick<Services, Name>;
