import { type Host, tagValues } from "@didactyl/nostr";
import { DidactylError, union } from "@didactyl/util";
import { parseServer, webUrl } from "./inputs.ts";

const SERVER_LIST = { kind: 10063 };
const MAX_SERVERS = 8;

export const NO_SERVER = "No Blossom server is set. The admin can add one under blossom.servers.";

/** The configured servers or, with none, those in the local copy of our kind 10063 list. */
export function ownServers(host: Host, list = host.store.peek(SERVER_LIST)): string[] {
  const configured = host.settings().blossomServers;
  const urls = configured.length > 0 || !list ? configured : tagValues(list, "server");
  return union(urls.flatMap((url) => webUrl(url.trim())?.origin ?? [])).slice(0, MAX_SERVERS);
}

/** The server that the call names, or else ours. Never empty. */
export async function serversFor(host: Host, named: string | undefined): Promise<string[]> {
  if (named) return [parseServer(named)];
  const known = ownServers(host);
  const servers = known.length > 0 ? known : ownServers(host, await host.store.read(SERVER_LIST, { anyRelay: true }));
  if (servers.length > 0) return servers;
  throw new DidactylError("no_server", NO_SERVER);
}
