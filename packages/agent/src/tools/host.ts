import type { Host, Network } from "@didactyl/nostr";
import { prefixedStorage, readKey } from "@didactyl/util";
import { protocolSchema } from "../channels/dm-sender.ts";
import type { Uses } from "../services.ts";

interface Parts
  extends Uses<"people" | "settings" | "timezone">,
    Pick<Host, "store" | "records" | "compose" | "isActive" | "isActiveAnywhere" | "asAdmin"> {
  network: Network;
  fetch?: typeof fetch;
}

/** The little of the agent that a tool pack may see. */
export function createHost({ network, people, settings, timezone, fetch: guarded, ...given }: Parts): Host {
  const { outbox, storage, close: _, onClockJump: _jumps, ...runtime } = network;
  return {
    ...runtime,
    ...given,
    admin: () => people.admins()[0],
    isAdmin: (key) => people.tierOf(key) === "admin",
    isInGroup: (id) => settings().groups?.some((group) => group.id === id) ?? false,
    async protocolsOf(key) {
      const last = await readKey(storage, `protocol/${key}`, protocolSchema);
      const lists = last === "nip17" ? undefined : await network.directory.listsOf(key).catch(() => undefined);
      return lists?.inbox.length ? [...(last ? [last] : []), "nip17"] : [last ?? "nip04"];
    },
    send: async (parcels) => (await outbox.add(parcels)).report(),
    fetch: guarded ?? ((...request) => fetch(...request)),
    storage(name) {
      const own = prefixedStorage(storage, `pack/${name}/`);
      // A pack writes seldom, and mostly to record a step that it is about to take, as the wallet does.
      return { ...own, write: (changes, options) => own.write(changes, { durable: true, ...options }) };
    },
    walletConnect: () => settings().wallet?.nwc,
    searchSettings: () => settings().search,
    settings: () => ({
      timezone: timezone(),
      blossomServers: settings().blossom?.servers ?? [],
      mints: settings().wallet?.mints ?? [],
    }),
  };
}
