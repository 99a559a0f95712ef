import type { ToolPack } from "@didactyl/agent";
import { webSearchTools } from "@didactyl/tools-local";
import type { Config } from "../config/schema.ts";
import { guardedNetwork } from "../net/network.ts";

/**
 * `web_search`. The origin that the config file names may be private, and for searches only: the model cannot fetch it,
 * and an address that was set from afar gets no such exception.
 */
export function searchPack({ search }: Config): ToolPack {
  const named = search?.base_url ? [new URL(search.base_url).origin] : [];
  const exempt = guardedNetwork(named);
  return (host) =>
    webSearchTools(
      () => host.searchSettings?.(),
      (url, init) => (named.includes(new URL(String(url)).origin) ? exempt : host).fetch(url, init),
    );
}
