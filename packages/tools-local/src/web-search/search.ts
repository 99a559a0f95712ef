import type { CallContext } from "@didactyl/core";
import { byteLength, codeOf, readTextWithin, startOf } from "@didactyl/util";
import { type Found, failure, PROVIDERS, type SearchSettings } from "./providers.ts";

const MAX_RESULTS = 10;
const MAX_ANSWER_BYTES = 1_000_000;
const MAX_URL_LENGTH = 2000;
/** Left for a result's other fields. */
const RESERVED_BYTES = 200;
const PRIVATE =
  "The search provider is at a private address, which only the daemon's config file can name, as search.base_url.";

const line = (text: string, length: number): string => startOf(text.replace(/\s+/g, " ").trim(), length);

/** The first results that lead to a web page, each once, for as long as they fit. */
function shortlist(found: Found[], room: number): Found[] {
  const kept = new Map<string, Found>();
  let left = room;
  for (const { title, url, snippet, date } of found) {
    if (!/^https?:\/\//i.test(url) || url.length > MAX_URL_LENGTH || kept.has(url)) continue;
    const day = /^\d{4}-\d\d-\d\d/.exec(date ?? "")?.[0];
    const result = { title: line(title, 200), url, snippet: line(snippet, 400), date: day };
    left -= byteLength(JSON.stringify(result)) + 1;
    if (kept.size === MAX_RESULTS || (left < 0 && kept.size > 0)) break;
    kept.set(url, result);
  }
  return [...kept.values()];
}

export async function search(
  settings: SearchSettings,
  query: string,
  fetcher: typeof fetch,
  { signal, maxOutputBytes }: CallContext,
): Promise<object> {
  const provider = PROVIDERS[settings.provider ?? "searxng"];
  const { url, headers } = provider.request(settings, query);
  // A redirect would take the key along, and a query such as "!g words" asks for one to another site.
  const init = { headers: { ...headers, "user-agent": "Didactyl" }, redirect: "manual", signal } as const;
  const response = await fetcher(url, init).catch((error: unknown) => {
    throw codeOf(error) === "private_address" ? failure(PRIVATE) : error;
  });
  const { status } = response;
  const body = await readTextWithin(response.body, MAX_ANSWER_BYTES);
  if (body === undefined) throw failure(`The search provider's answer is over ${MAX_ANSWER_BYTES} bytes.`);
  if (status >= 300 && status < 400)
    throw failure(
      "The search provider redirects, which is not followed. Leave out any !bang, or have the owner set search.base_url to the final address.",
    );
  const results = shortlist(provider.read(status, body), maxOutputBytes - RESERVED_BYTES);
  return results.length > 0 ? { results } : { results, note: "Nothing was found. Try other words." };
}
