import { union } from "@didactyl/util";
import * as z from "zod";
import { ownRelayUrls } from "./address.ts";
import type { Directory } from "./directory.ts";
import type { Transport } from "./transport.ts";

/** Where an event goes. It is kept as a rule, not as URLs, so that a retry follows lists that have changed since. */
export const routeSchema = z.discriminatedUnion("to", [
  /** Our relays, and the read relays of anyone in `mentions`. */
  z.object({ to: z.literal("own"), mentions: z.array(z.string()).optional() }),
  /** For someone else's event: their write relays, or ours if they name none, and the read relays of `mentions`. */
  z.object({ to: z.literal("author"), pubkey: z.string(), mentions: z.array(z.string()).optional() }),
  /** Their kind 10050 relays, or ours if they have none. */
  z.object({ to: z.literal("inbox"), pubkey: z.string() }),
  /** Wherever people look us up: our relays, the lookup relays and the admin's. */
  z.object({ to: z.literal("directory") }),
  /** These relays. With `ownOnly`, only those of them that are still ours. */
  z.object({ to: z.literal("relays"), urls: z.array(z.string()), ownOnly: z.boolean().optional() }),
]);

export type Route = z.output<typeof routeSchema>;

const MAX_MENTIONS_ROUTED = 5;

export async function resolveRoute(route: Route, transport: Transport, directory: Directory): Promise<string[]> {
  const own = ownRelayUrls(transport);
  switch (route.to) {
    case "relays":
      return route.ownOnly ? route.urls.filter((url) => own.includes(url)) : route.urls;
    case "directory":
      return union(directory.searched(), ...Object.values(directory.adminRelays()));
    case "inbox": {
      const { inbox } = await directory.listsOf(route.pubkey);
      return inbox.length > 0 ? inbox : own;
    }
    case "author":
    case "own": {
      const write = route.to === "author" ? (await directory.listsOf(route.pubkey)).write : [];
      const mentioned = (route.mentions ?? []).slice(0, MAX_MENTIONS_ROUTED);
      const lists = await Promise.allSettled(mentioned.map(directory.listsOf));
      return union(
        write.length > 0 ? write : own,
        ...lists.map((each) => (each.status === "fulfilled" ? each.value.read : [])),
      );
    }
  }
}
