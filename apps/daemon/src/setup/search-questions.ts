import { password, select, text } from "@clack/prompts";
import { parseHttpUrl } from "@didactyl/agent/settings";
import { checkConfig } from "../config/load.ts";
import { answer, problemWith } from "./questions.ts";
import type { SearchChoice } from "./search-choice.ts";

function parseKey(api_key: string): string {
  const key = checkConfig({ search: { provider: "brave", api_key } }, () => "API key").search?.api_key;
  if (!key) throw new Error("Brave needs a key, from brave.com/search/api.");
  return key;
}

/** Undefined leaves the setting as it is, which Enter does too, except at the first set-up. */
export async function askSearch(
  current: SearchChoice | undefined,
  isFirst: boolean,
): Promise<SearchChoice | undefined> {
  const kept = current?.provider;
  const provider = await answer(
    select<SearchChoice["provider"] | "keep" | "none">({
      message: "Where should it search the web? The provider sees its queries.",
      initialValue: kept ? "keep" : isFirst ? "duckduckgo" : "none",
      options: [
        ...(kept ? [{ value: "keep" as const, label: `Keep ${kept}` }] : []),
        { value: "duckduckgo", label: "DuckDuckGo", hint: "needs no key, but may turn bots away" },
        { value: "searxng", label: "SearXNG", hint: "a server of your own" },
        { value: "brave", label: "Brave", hint: "needs an API key" },
        { value: "none", label: "Nowhere" },
      ],
    }),
  );
  if (provider === "keep") return undefined;
  if (provider === "none") return {};
  if (provider === "searxng") {
    const typed = text({
      message: "Its URL",
      placeholder: "http://localhost:8888",
      validate: problemWith(parseHttpUrl),
    });
    return { provider, base_url: parseHttpUrl(await answer(typed)) };
  }
  if (provider !== "brave") return { provider };
  const typed = password({ message: "Its API key", validate: problemWith(parseKey), clearOnError: true });
  return { provider, api_key: parseKey(await answer(typed)) };
}
