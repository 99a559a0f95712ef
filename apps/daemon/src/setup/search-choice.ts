import type { Settings } from "@didactyl/agent";
import { DidactylError } from "@didactyl/util";
import { checkConfig, namedBy } from "../config/load.ts";

/** The whole `search` setting. It is empty for no search. */
export type SearchChoice = NonNullable<Settings["search"]>;

const FLAGS = { provider: "--search", base_url: "--search-url", api_key: "--search-key" };

/** Undefined leaves the setting as it is. The saved key stays only while the provider and its address do. */
export function searchFromFlags(
  flags: { search?: string; searchUrl?: string; searchKey?: string },
  current: SearchChoice = {},
): SearchChoice | undefined {
  const { search: provider = current.provider, searchUrl: base_url, searchKey: api_key } = flags;
  if (!flags.search && !base_url && !api_key) return undefined;
  if (provider?.trim().toLowerCase() === "none") return {};
  if (!provider) throw new DidactylError("bad_flag", "--search is missing: give duckduckgo, searxng or brave.");
  const given = checkConfig({ search: { provider, base_url, api_key } }, namedBy(FLAGS)).search ?? {};
  const stays = given.provider === current.provider && (given.base_url ?? current.base_url) === current.base_url;
  const choice = { ...(stays && current), ...given };
  if (choice.provider === "searxng" && !choice.base_url)
    throw new DidactylError("bad_flag", "--search-url is missing: give the address of your SearXNG.");
  if (choice.provider === "brave" && !choice.api_key)
    throw new DidactylError("bad_flag", "--search-key is missing: give your Brave Search API key.");
  return choice;
}
