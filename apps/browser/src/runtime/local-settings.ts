import type { LocalStorage, Settings, SettingsChange } from "@didactyl/agent";
import { changedSettings, settingsSchema } from "@didactyl/agent/settings";
import { readKey } from "@didactyl/util";
import * as z from "zod";

const KEY = "page/settings";
const rowSchema = z.object({ version: z.literal(1), settings: settingsSchema });

/** Settings that the relays could not take. They play the part of the daemon's config file. */
export async function localSettings(storage: LocalStorage): Promise<Settings> {
  return (await readKey(storage, KEY, rowSchema))?.settings ?? {};
}

/** The next agent to start applies the change, and stores it on the relays once it can. */
export async function keepLocally(storage: LocalStorage, change: SettingsChange): Promise<void> {
  const settings = changedSettings(await localSettings(storage), change);
  await storage.write({ [KEY]: JSON.stringify({ version: 1, settings }) });
}
