import { type LocalStorage, readKey } from "@didactyl/util";
import * as z from "zod";
import type { Session } from "../transport.ts";

const KEY = "meta/paces";
/** Others' lists can name any number of relays. Those that refused most lately are kept. */
const MAX_RELAYS = 100;

const paceSchema = z.object({
  step: z.int().min(0),
  at: z.number(),
  pauseMs: z.number(),
  ban: z.string().optional(),
  isShared: z.boolean().optional(),
  tokens: z.number(),
  keptMs: z.number(),
});

/** Keeps what was learned of relays' write limits, so that a restart does not run into each of them again. */
export async function openPaces(storage: LocalStorage): Promise<Session["paces"]> {
  const paces = new Map(await readKey(storage, KEY, z.array(z.tuple([z.string(), paceSchema]))));
  return {
    get: (relay) => paces.get(relay),
    set(relay, pace) {
      paces.delete(relay);
      paces.set(relay, pace);
      // If this fails, the limit is only learned again.
      storage.write({ [KEY]: JSON.stringify([...paces].slice(-MAX_RELAYS)) }).catch(() => {});
    },
  };
}
