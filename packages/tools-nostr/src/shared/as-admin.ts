// What the tools that can act in the admin's name have in common.
import type { CallContext, Tool } from "@didactyl/core";
import type { AsAdmin, Host } from "@didactyl/nostr";
import { DidactylError, isFields } from "@didactyl/util";
import * as z from "zod";
import { deliveryOf } from "./reports.ts";

/** Room for the admin's signer, and for the relays before and after it. */
export const AS_ADMIN_TIMEOUT_MS = 120_000;

const IDLE = "No runtime of this agent is active, so this will not be published until one is. Tell the admin so.";

const wordOf = (value: unknown): unknown =>
  typeof value === "string" ? value.trim().toLowerCase() || undefined : value;

/** The argument `as`. Any other word is refused, since a guess could speak in the wrong name. */
export const asSchema = z
  .preprocess(wordOf, z.enum(["agent", "admin"], 'must be "admin", or be left out').optional())
  .optional();

export async function adminOf(host: Host): Promise<AsAdmin> {
  if (host.asAdmin) return host.asAdmin();
  throw new DidactylError("no_signer", "Nothing was done: only an agent with admin.bunker can act as its admin.");
}

/** Publishes or schedules the event that the admin approved, and gives the tool's result. */
export async function publishAsAdmin(host: Host, call: CallContext): Promise<object> {
  const done = await (await adminOf(host)).publish(call);
  if ("scheduled" in done) {
    const { id, at, event } = done.scheduled;
    const idle = host.isActiveAnywhere?.() === false && { warning: IDLE };
    return { as: "admin", event_id: event.id, scheduled: id, at, ...idle };
  }
  const { event, relays, ...report } = done.sent;
  const note = relays.length === 0 && { note: "No relay list of the admin's was found, so it went to my own relays." };
  return { as: "admin", event_id: event.id, ...deliveryOf(host, report, undefined, relays), ...note };
}

/** For a tool that acts only as the agent. It would otherwise drop `as: "admin"`, and act in the wrong name. */
export function refusingAdmin(tool: Tool): Tool {
  const input = z.preprocess((given, context) => {
    const message =
      "this tool acts only as you. nostr_post, nostr_react, nostr_follow and nostr_zap can act as the admin";
    if (isFields(given) && (wordOf(given.as) ?? "agent") !== "agent")
      context.addIssue({ code: "custom", path: ["as"], message });
    return given;
  }, tool.input);
  return { ...tool, input };
}
