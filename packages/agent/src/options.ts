import { createToolRegistry } from "@didactyl/core";
import { parseRelayUrl } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError, messageOf } from "@didactyl/util";
import * as z from "zod";
import type { AgentOptions } from "./agent.ts";
import { audienceSchema } from "./audience/options.ts";
import { type Settings, settingsSchema } from "./settings/schema.ts";
import { triggerLimitsSchema } from "./triggers/limits.ts";

const limitsSchema = z.record(z.string(), z.int().positive().optional()).optional();

function checked<Value>(name: string, check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new DidactylError("bad_option", `createAgent: ${name}: ${reason}`);
  }
}

/** The options in one spelling. Misuse throws here, before anything is started. */
export function checkOptions(options: AgentOptions): AgentOptions {
  const { signer, transport, admin, owners, lookupRelays, tools = [] } = options;
  if (typeof signer?.signEvent !== "function") {
    throw new DidactylError("bad_option", "createAgent needs a signer, such as keySigner(nsec).");
  }
  if (typeof transport?.subscribe !== "function") {
    throw new DidactylError("bad_option", "createAgent needs a transport, such as relayPool(urls, { WebSocket }).");
  }
  checked("tools", () => createToolRegistry().add(tools.flatMap((each) => (typeof each === "function" ? [] : [each]))));
  const channels = ["dm", "api", ...(options.channels ?? []).map(({ name }) => name)];
  if (channels.some((name, index) => !name || channels.indexOf(name) < index))
    throw new DidactylError(
      "bad_option",
      'createAgent: channels: Give each a name of its own, other than "dm" and "api".',
    );
  checked("audience", () => audienceSchema.optional().parse(options.audience));
  checked("triggerLimits", () => triggerLimitsSchema.optional().parse(options.triggerLimits));
  checked("limits", () => limitsSchema.parse(options.limits));
  const settings = (name: "settings" | "overrides"): Settings =>
    checked(name, () => settingsSchema.parse(options[name] ?? {}));
  return {
    ...options,
    admin: admin === undefined ? undefined : checked("admin", () => parsePublicKey(admin)),
    owners: checked("owners", () => owners?.map(parsePublicKey)),
    lookupRelays: checked("lookupRelays", () => lookupRelays?.map(parseRelayUrl)),
    settings: settings("settings"),
    overrides: settings("overrides"),
  };
}
