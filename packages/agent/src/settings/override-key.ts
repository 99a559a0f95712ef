// An API key among the overrides may come without an address, as DIDACTYL_LLM_API_KEY does. The address in force can
// then be changed by someone who does not hold the key, so the key is tied to one server.
import { type LocalStorage, readKey } from "@didactyl/util";
import * as z from "zod";
import { type Flat, hashOf, isSameServer, serverOf } from "./paths.ts";

const KEY = "meta/override-key";
const rowSchema = z.object({ version: z.literal(1), keyHash: z.string(), server: z.string() });

export interface OverrideKey {
  /** Says so, if the key is for another server than that of these settings. */
  mismatch(settings: Flat): string | undefined;
  /** Ties the key to the server of these settings, if it has none yet. That outlasts a restart. */
  tieTo(settings: Flat): Promise<void>;
}

/** The key is for the server that the file names, or else for the first one that it is used with. */
export async function openOverrideKey(storage: LocalStorage, key: unknown, file: Flat): Promise<OverrideKey> {
  const keyHash = hashOf(key);
  const row = await readKey(storage, KEY, rowSchema);
  let stored = row?.keyHash === keyHash ? row.server : undefined;
  let server = serverOf(file) ?? stored;
  return {
    mismatch(settings) {
      if (!server || isSameServer(server, serverOf(settings))) return undefined;
      return `The API key from the environment or the program that runs me is only for ${server}. To use another server, set its address there too.`;
    },
    async tieTo(settings) {
      server ??= serverOf(settings);
      if (server === stored) return;
      await storage.write({ [KEY]: JSON.stringify({ version: 1, keyHash, server }) });
      stored = server;
    },
  };
}
