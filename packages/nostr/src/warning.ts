import { DidactylError } from "@didactyl/signer-interface";

/** Reports something wrong that does not stop the agent. */
export type Warn = (code: string, message: string) => void;

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isSignerAway(error: unknown): boolean {
  return error instanceof DidactylError && error.code === "signer_unavailable";
}
