import type { Agent, LocalStorage } from "@didactyl/agent";
import type { Signer } from "@didactyl/signer-interface";

/** A signed-in key. */
export interface Login {
  method: "key" | "extension" | "bunker" | "read-only";
  pubkey: string;
  signer: Signer;
  /** Encrypted at rest, and wiped by `signOut`. */
  storage: LocalStorage;
  /** Wipes everything that this page has stored, in every tab. */
  signOut(): Promise<void>;
}

/** The agent as the views see it, wherever it runs. */
export interface Session {
  login: Pick<Login, "method" | "pubkey" | "signOut">;
  agent: Omit<Agent, "start" | "stop">;
  /** Set if the agent runs outside this browser: in the daemon that serves the page, or anywhere on Nostr. */
  remote?: { by: "link" | "nostr" };
  /** False while another tab of this browser runs the agent, and this one shows it. */
  runsHere(): boolean;
  /** What is switched off, and why, in words for the user. */
  limitations: string[];
  /** Tool calls that wait for a click, since the browser allows some things only then. */
  clickRequests(): ClickRequest[];
  /** The folder that the file tools work in. `pick` must be called from a click. Undefined where the browser has no picker. */
  folder?: { name(): string | undefined; pick(): Promise<void>; forget(): Promise<void> };
  /** Hears of a change that no event of the agent's reports. Returns a function that ends the listening. */
  onChange(listener: () => void): () => void;
}

export interface ClickRequest {
  id: string;
  /** Plain text, such as "Open https://example.com in a new tab". */
  label: string;
  /** Must be called from the click. */
  accept(): void;
  decline(): void;
}
