import { parseRelayUrl } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import type { AgentOptions } from "./agent.ts";
import { audienceSchema } from "./audience/options.ts";
import { GROUP, ROOM } from "./channels/rooms/names.ts";
import { checkedOption } from "./checked-option.ts";
import { checkToolsAndLimits } from "./common-options.ts";
import { type Settings, settingsSchema } from "./settings/schema.ts";
import { triggerLimitsSchema } from "./triggers/limits.ts";

const checked = <Value>(name: string, check: () => Value): Value => checkedOption(`createAgent: ${name}`, check);

/** The options in one spelling. Misuse throws here, before anything is started. */
export function checkOptions(options: AgentOptions): AgentOptions {
  const { signer, transport, admin, owners, lookupRelays } = options;
  if (typeof signer?.signEvent !== "function") {
    throw new DidactylError("bad_option", "createAgent needs a signer, such as keySigner(nsec).");
  }
  if (typeof transport?.subscribe !== "function") {
    throw new DidactylError("bad_option", "createAgent needs a transport, such as relayPool(urls, { WebSocket }).");
  }
  checkToolsAndLimits("createAgent", options);
  checked("builtInTools", () =>
    z
      .union([z.boolean(), z.array(z.string())])
      .optional()
      .parse(options.builtInTools),
  );
  checked("skills", () => z.array(z.unknown()).optional().parse(options.skills));
  const channels = ["dm", "api", ROOM, GROUP, ...(options.channels ?? []).map(({ name }) => name)];
  if (channels.some((name, index) => !name || channels.indexOf(name) < index))
    throw new DidactylError(
      "bad_option",
      `createAgent: channels: Give each a name of its own, other than "dm", "api", "${ROOM}" and "${GROUP}".`,
    );
  checked("audience", () => audienceSchema.optional().parse(options.audience));
  checked("triggerLimits", () => triggerLimitsSchema.optional().parse(options.triggerLimits));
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
