import { messageOf } from "@didactyl/util";

/**
 * An error of the purse, with the server's own words. Those are foreign text, so this is for the log and for labelled
 * answers. A run's failure joins its thread with no label, and must do with `messageOf`.
 */
export function withSaid(error: unknown): string {
  const said = error instanceof Error && "said" in error ? ` It said: ${JSON.stringify(error.said)}` : "";
  return messageOf(error) + said;
}
