import type { Agent } from "@didactyl/agent";
import { messageOf, systemClock, within } from "@didactyl/util";
import { fail, ok, type Verdict, warn } from "./finding.ts";

/**
 * Tests `admin.bunker`. It never pairs: the doctor stores nothing, and would spend the link's one use. A
 * signer that does not answer is only a warning, since a phone may be asleep.
 */
export async function checkAdminSigner(agent: Agent, ms: number): Promise<Verdict> {
  try {
    (await import("@didactyl/signer-interface/nip46")).parseBunkerLink(agent.settings().admin?.bunker ?? "");
  } catch (error) {
    return fail(`admin.bunker: ${messageOf(error)}`, "Copy a new bunker://… link from your signer into admin.bunker.");
  }
  const { status, text = "Your signer did not answer." } =
    (await within(systemClock, ms, agent.command("/signer check"))) ?? {};
  return status === "answered" ? ok(text) : warn(text, 'Open your signer app, and send the agent "/signer".');
}
