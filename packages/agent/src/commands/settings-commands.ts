import type { Network, OwnRelays } from "@didactyl/nostr";
import { timeIn } from "@didactyl/skills";
import { messageOf } from "@didactyl/util";
import type { Models } from "../models/models.ts";
import type { Uses } from "../services.ts";
import { parseTimeZone } from "../settings/schema.ts";
import type { SettingsStore } from "../settings/store.ts";
import type { Commands } from "./commands.ts";
import { relayLines } from "./state-commands.ts";

interface Parts extends Uses<"timezone"> {
  network: Network;
  settingsStore: SettingsStore;
  models: Models;
  ownRelays: OwnRelays;
  /** Carries a change of relays into the lists, now or as soon as that can be done. */
  publishLists(): Promise<void>;
}

/** /model, /relays and /timezone. */
export function settingsCommands({
  network,
  timezone,
  settingsStore,
  models,
  ownRelays,
  publishLists,
}: Parts): Commands {
  const { transport, clock } = network;
  return {
    model: {
      help: "/model [NAME | share]: show or change the model, or share its settings with this key's other apps",
      async run(rest) {
        if (rest.toLowerCase() === "share") {
          await settingsStore.shareModel();
          return "The model settings are now in user-settings, encrypted, where this key's other apps can read them.";
        }
        if (rest) await models.choose(rest);
        const aliases = Object.entries(settingsStore.current().llm?.aliases ?? {}).map(
          ([name, to]) => `- ${name}: ${to}`,
        );
        const name = models.defaultName();
        return [`Model: ${name ?? "none"}`, ...(aliases.length > 0 ? ["Aliases:", ...aliases] : [])].join("\n");
      },
    },
    relays: {
      help: "/relays [add URL | drop URL]: show or change my relays",
      async run(rest) {
        const [verb = "", url, ...extra] = rest.split(/\s+/);
        const verbs = new Map([
          ["add", ownRelays.add],
          ["drop", ownRelays.drop],
          ["remove", ownRelays.drop],
        ]);
        const change = verbs.get(verb.toLowerCase());
        if (rest && (!change || !url || extra.length > 0))
          throw new Error("Use /relays, /relays add URL or /relays drop URL.");
        const notes: string[] = [];
        if (change && url) {
          await change(url);
          await publishLists().catch((error) => notes.push(`My public lists will follow later. ${messageOf(error)}`));
        }
        return ["Relays:", ...relayLines(transport.status()), ...notes].join("\n");
      },
    },
    timezone: {
      help: "/timezone [ZONE]: show or change my time zone",
      async run(rest) {
        if (rest) await settingsStore.change(new Map([["timezone", parseTimeZone(rest)]]));
        return `It is ${timeIn(clock.now(), timezone())}.`;
      },
    },
  };
}
