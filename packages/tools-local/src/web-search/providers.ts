// How each provider is asked, and how its answer is read.
import { DidactylError, parseJson } from "@didactyl/util";
import { DomUtils, parseDocument } from "htmlparser2";
import * as z from "zod";

/** The `search` setting. */
export interface SearchSettings {
  provider?: "searxng" | "brave" | "duckduckgo";
  /** SearXNG needs one. For the others it replaces the usual address. */
  base_url?: string;
  api_key?: string;
}

export interface Found {
  title: string;
  url: string;
  snippet: string;
  date?: string;
}

export interface Provider {
  request(settings: SearchSettings, query: string): { url: URL; headers: Record<string, string> };
  /** Throws, with the cause in our own words, unless the answer is a list of results. */
  read(status: number, body: string): Found[];
}

export const failure = (message: string): DidactylError => new DidactylError("search_failed", message);

/** People paste the address of the search page where the base is asked for, so `path` is added only if it is missing. */
function addressOf(base: string, path: string, parameters: Record<string, string>): URL {
  const url = new URL(base);
  const given = url.pathname.replace(/\/+$/, "");
  const parts = path.split(/(?=\/)/);
  const overlap = parts.findLastIndex((_, index) => given.endsWith(parts.slice(0, index + 1).join("")));
  url.pathname = given + parts.slice(overlap + 1).join("");
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

const withoutMarkup = (html: string): string => DomUtils.textContent(parseDocument(html));
const text = z.string().catch("");
const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.array(z.unknown()).transform((list) => list.flatMap((each) => item.safeParse(each).data ?? []));
const CHALLENGE = /captcha|challenge|not a (ro)?bot|just a moment|verif(y|ying) (that )?you/i;

function unexpected(name: string, status: number): DidactylError {
  if (status === 429) return failure(`${name} is limiting the rate of searches (status 429). Try again later.`);
  if (status >= 400) return failure(`${name} answered with status ${status}.`);
  return failure(`The answer is not a list of results from ${name}. The owner should check search.base_url.`);
}

const searxngAnswer = z.object({
  results: listOf(z.object({ title: text, url: z.string(), content: text, publishedDate: text })),
  unresponsive_engines: z.array(z.unknown()).catch([]),
});

const searxng: Provider = {
  request({ base_url, api_key }, q) {
    if (!base_url) throw failure("SearXNG needs an address. The owner can set search.base_url.");
    // SearXNG has no keys of its own, but a proxy in front of it may want a token, or NAME:PASSWORD.
    const authorization = api_key?.includes(":") ? `Basic ${btoa(api_key)}` : `Bearer ${api_key}`;
    const headers = { accept: "application/json", ...(api_key && { authorization }) };
    return { url: addressOf(base_url, "/search", { q, format: "json" }), headers };
  },
  read(status, body) {
    const answer = status === 200 ? searxngAnswer.safeParse(parseJson(body)).data : undefined;
    if (answer?.results.length === 0 && answer.unresponsive_engines.length > 0)
      throw failure("SearXNG found nothing, and some of its engines did not answer it. Try again later.");
    if (answer)
      return answer.results.map(({ title, url, content, publishedDate }) => ({
        title,
        url,
        snippet: content,
        date: publishedDate,
      }));
    if (CHALLENGE.test(body))
      throw failure("This SearXNG answered with a challenge page for bots (a CAPTCHA). The owner needs another one.");
    if (status === 403)
      throw failure(
        "SearXNG refused (status 403), as it does while its JSON format is off. Add json to search.formats in its settings.yml.",
      );
    if (status === 401) throw failure("SearXNG refused the API key, or wants one. The owner can set search.api_key.");
    if (status === 429)
      throw failure("SearXNG's limiter refused the search (status 429). Try later, or set server.limiter to false.");
    throw unexpected("SearXNG", status);
  },
};

// With no hits, `web` is missing.
const braveAnswer = z
  .object({
    type: z.string().optional(),
    web: z
      .object({ results: listOf(z.object({ title: text, url: z.string(), description: text, page_age: text })) })
      .optional(),
  })
  .refine(({ type, web }) => web || type === "search");

const brave: Provider = {
  request({ base_url = "https://api.search.brave.com", api_key }, q) {
    if (!api_key) throw failure("Brave needs an API key. The owner can set search.api_key.");
    const headers = { accept: "application/json", "x-subscription-token": api_key };
    return { url: addressOf(base_url, "/res/v1/web/search", { q }), headers };
  },
  read(status, body) {
    const answer = status === 200 ? braveAnswer.safeParse(parseJson(body)).data : undefined;
    if (answer)
      return (answer.web?.results ?? []).map(({ title, url, description, page_age }) => ({
        title: withoutMarkup(title),
        url,
        snippet: withoutMarkup(description),
        date: page_age,
      }));
    // A wrong key gets status 422, as a query that is too long does.
    if (status === 401 || status === 403 || body.includes("SUBSCRIPTION_TOKEN_INVALID"))
      throw failure("Brave refused the API key. The owner should check search.api_key.");
    if (status === 402 || /QUOTA_LIMITED|USAGE_LIMIT_EXCEEDED/.test(body))
      throw failure("The quota of the owner's Brave plan is used up.");
    if (status === 422) throw failure("Brave refused the query (status 422). Use 50 words at most.");
    throw unexpected("Brave", status);
  },
};

type Element = ReturnType<typeof DomUtils.findAll>[number];
const hasClass = (name: string) => (element: Element) => (element.attribs.class ?? "").split(/\s+/).includes(name);

/** A link leads through DuckDuckGo, with the real address in `uddg`. Those of adverts stay at DuckDuckGo. */
function targetOf(href = ""): string {
  const base = "https://duckduckgo.com";
  if (!URL.canParse(href, base)) return "";
  const link = new URL(href, base);
  const target = link.origin === base ? (link.searchParams.get("uddg") ?? "") : link.href;
  return target.startsWith(`${base}/y.js`) ? "" : target;
}

/** Its page for browsers without scripts. That is no official API. */
const duckduckgo: Provider = {
  request({ base_url = "https://html.duckduckgo.com" }, q) {
    const url = addressOf(base_url, "/html", { q });
    url.pathname += "/";
    return { url, headers: { accept: "text/html" } };
  },
  read(status, body) {
    const { children } = parseDocument(body);
    const found = DomUtils.findAll(hasClass("result"), children).flatMap((result): Found[] => {
      const link = DomUtils.findOne(hasClass("result__a"), result.children);
      if (!link || hasClass("result--ad")(result)) return [];
      const snippet = DomUtils.textContent(DomUtils.findOne(hasClass("result__snippet"), result.children) ?? []);
      return [{ title: DomUtils.textContent(link), url: targetOf(link.attribs.href), snippet }];
    });
    if (status === 200 && (found.length > 0 || DomUtils.findOne(hasClass("no-results"), children))) return found;
    if (status === 202 || status === 403 || body.includes("anomaly") || CHALLENGE.test(body))
      throw failure(
        "DuckDuckGo answered with a challenge page for bots (a CAPTCHA). Try later. If it lasts, the owner can choose SearXNG or Brave.",
      );
    throw unexpected("DuckDuckGo", status);
  },
};

export const PROVIDERS = { searxng, brave, duckduckgo };
