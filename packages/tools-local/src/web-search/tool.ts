import { defineTool, type ToolSet } from "@didactyl/core";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import type { SearchSettings } from "./providers.ts";

const TIMEOUT_MS = 30_000;
/** Brave takes no more. */
const MAX_QUERY_LENGTH = 400;
const NO_SEARCH =
  "Web search is not set up. The owner can choose a provider with `didactyl init`, under `search` in config.json, " +
  "or in the page's settings.";

/**
 * A pack with the tool `web_search`. `settings` is read at each call, and the tool is always offered while it names a
 * provider. Only that provider is reached, through `fetcher`.
 *
 * @example
 * const pack: ToolPack = (host) => webSearchTools(() => host.searchSettings?.(), host.fetch);
 */
export function webSearchTools(settings: () => SearchSettings | undefined, fetcher: typeof fetch): ToolSet {
  const isSetUp = (): boolean => Boolean(settings()?.provider);
  function chosen(): SearchSettings {
    const current = settings();
    if (current?.provider) return current;
    throw new DidactylError("no_search", NO_SEARCH);
  }
  const tool = defineTool({
    name: "web_search",
    description: "Search the web: titles, addresses and snippets.",
    input: z.object({ query: z.string().trim().min(1).max(MAX_QUERY_LENGTH) }),
    group: "search",
    core: isSetUp,
    effect() {
      // Throws now, so that the admin is not asked about a search that cannot be made.
      chosen();
      return { effect: "fetch", reaches: [], discloses: true };
    },
    describe: () => ({ summary: "search the web", arguments: { query: "For" } }),
    reads: ["foreign"],
    resumable: true,
    timeoutMs: TIMEOUT_MS,
    async run({ query }, call) {
      const { search } = await import("./search.ts");
      try {
        return await search(chosen(), query, fetcher, call);
      } catch (error) {
        // Our own messages quote nothing of the answer.
        if (error instanceof DidactylError) call.reads([]);
        throw error;
      }
    },
  });
  return { tools: [tool], notSetUp: (): Record<string, string> => (isSetUp() ? {} : { search: NO_SEARCH }) };
}
