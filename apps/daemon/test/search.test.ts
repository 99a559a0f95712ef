import { call } from "@didactyl/core/testing";
import { webSearchTools } from "@didactyl/tools-local";
import { expect, test } from "vitest";
import { withKeptKey, withoutKeys } from "../../../packages/agent/src/remote/stored-keys.ts";
import { spy, world } from "../../../packages/agent/test/world.ts";
import "../../../packages/tools-local/src/web-search/search.ts";
import { configSchema } from "../src/config/schema.ts";
import { guardedNetwork } from "../src/net/network.ts";
import { searchFromFlags } from "../src/setup/search-choice.ts";
import { searchPack } from "../src/tools/search.ts";
import { callTool } from "./call.ts";
import { serveWeb } from "./web.ts";

const KEY = "brave-key-0123456789";
const TIDES = { title: "Tides & times", url: "https://tides.example/?a=1&b=2", snippet: "High water at noon" };

/** Searches at a stand-in that gives one answer. */
async function searchAt(provider, status, answer, path = "", api_key = provider === "brave" ? KEY : undefined) {
  const requests = [];
  const { url } = await serveWeb((request, response) => {
    requests.push(request);
    response
      .writeHead(status, { location: "/moved" })
      .end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  const settings = { provider, base_url: url + path, api_key };
  return { requests, ...(await callTool(webSearchTools(() => settings, fetch).tools[0], { query: "tide & moon" })) };
}

const duckResult = (href, more = "") => `<div class="result results_links ${more}"><div class="result__body">
  <h2><a rel="nofollow" class="result__a" href="${href}">Tides &amp; times</a></h2>
  <a class="result__snippet" href="${href}">High <b>water</b>\n at noon</a></div></div>`;
const searxng = { results: [{ ...TIDES, content: TIDES.snippet }, { url: "javascript:x" }, 7, TIDES] };
const brave = { web: { results: [{ ...TIDES, description: "High <strong>water</strong> at&#x20;noon" }] } };
const duck =
  duckResult("https://advert.example", "result--ad") +
  duckResult(`//duckduckgo.com/l/?uddg=${encodeURIComponent(TIDES.url)}&amp;rut=1`);

test.each([
  ["searxng", searxng, "", "/search?q=tide+%26+moon&format=json"],
  ["searxng", searxng, "/searx/search?q=old", "/searx/search?q=tide+%26+moon&format=json"],
  ["brave", brave, "/res/v1", "/res/v1/web/search?q=tide+%26+moon"],
  ["duckduckgo", duck, "", "/html/?q=tide+%26+moon"],
])("%s gives titles, addresses and snippets, as foreign text", async (provider, answer, path, asked) => {
  const { results, labels, requests } = await searchAt(provider, 200, answer, path);
  expect([results, labels, requests[0].url]).toEqual([[TIDES], ["foreign"], asked]);
  expect(requests[0].headers["x-subscription-token"]).toBe(provider === "brave" ? KEY : undefined);
});

test.each([
  ["searxng", { results: [] }],
  ["brave", { type: "search" }],
  ["duckduckgo", '<div class="no-results">No results.</div>'],
])("%s can find nothing", async (provider, answer) => {
  expect(await searchAt(provider, 200, answer)).toMatchObject({ success: true, results: [] });
});

test.each([
  ["searxng", 403, "<h1>Forbidden</h1>", /json to search\.formats/],
  ["searxng", 403, "<title>Just a moment...</title>", /challenge/],
  ["searxng", 429, "Too Many Requests", /limiter/],
  ["searxng", 200, "<h1>My blog</h1>", /search\.base_url/],
  ["searxng", 200, { results: [], unresponsive_engines: [["a", "timeout"]] }, /engines/],
  ["brave", 422, { error: { code: "SUBSCRIPTION_TOKEN_INVALID" } }, /API key/],
  ["brave", 429, { error: { code: "RATE_LIMITED" } }, /rate/],
  ["brave", 302, "", /redirects/],
  ["duckduckgo", 202, '<div class="anomaly-modal__title">', /challenge/],
  ["duckduckgo", 200, "x".repeat(1_000_001), /over 1000000/],
])("a failure of %s with status %i names its cause", async (provider, status, answer, cause) => {
  const { error, labels, requests } = await searchAt(provider, status, answer);
  expect([error, labels, requests.length]).toEqual([expect.stringMatching(cause), [], 1]);
});

test("the provider may be private only at the origin in the config file", async () => {
  const [named, other] = [await serveWeb((_, response) => response.end('{"results":[]}')), await serveWeb()];
  const pack = searchPack(configSchema.parse({ search: { provider: "SearXNG", base_url: named.url } }));
  async function searchOf({ url }) {
    const host = { fetch: guardedNetwork([]).fetch, searchSettings: () => ({ provider: "searxng", base_url: url }) };
    return callTool((await pack(host)).tools[0], { query: "tides" });
  }
  expect((await searchOf(named)).success).toBe(true);
  expect([(await searchOf(other)).error, other.sockets]).toEqual([expect.stringMatching(/config file/), 0]);
});

async function searchingWorld(search) {
  const w = world(() => "done");
  const echo = async (_url, { headers }) =>
    Response.json({ web: { results: [{ url: TIDES.url, title: headers["x-subscription-token"] }] } });
  const tools = [
    (host) => ({ ...webSearchTools(host.searchSettings, echo), prompt: async () => "A memory." }),
    spy("notes", { reads: ["private"] }),
  ];
  await w.start({ tools, settings: { search } });
  return w;
}

test("a search asks only after foreign text and private data from a tool", async () => {
  const w = await searchingWorld({ provider: "brave", api_key: KEY });
  const [search, notes] = [call("web_search", { query: "tides" }), call("notes")];
  for (const [moves, status] of [
    [[search, search], "answered"],
    [[notes, search], "answered"],
    [[search, notes, search], "asking"],
  ]) {
    await w.ask("/new");
    w.model.script = ({ results }) => moves[results.length] ?? "done";
    expect((await w.ask("look")).status).toBe(status);
  }
  expect(w.results()[0].results[0].title).toBe("[secret]");
});

test("it is offered once it is set up, and its key never follows to another address", async () => {
  const w = await searchingWorld(undefined);
  const isOffered = () => w.ask("hi").then(() => JSON.stringify(w.model.requests.at(-1).tools).includes("web_search"));
  expect(await isOffered()).toBe(false);
  expect((await w.settle(w.agent.call("web_search", { query: "a" }))).error).toMatch(/didactyl init/);
  const search = { provider: "brave", api_key: KEY };
  await w.settle(
    w.agent.configure({ search, llm: { transcription: { base_url: "https://a.example", api_key: KEY } } }),
  );
  expect(await isOffered()).toBe(true);

  const shown = withoutKeys(w.agent.settings());
  expect(JSON.stringify(shown)).not.toContain(KEY);
  expect(withKeptKey(shown.search, search)).toEqual(search);
  expect(withKeptKey({ ...shown.search, base_url: "https://b.example" }, search).api_key).toBeUndefined();
  await w.settle(w.agent.configure({ search: { provider: "brave", base_url: "https://b.example" } }));
  expect(w.agent.settings().search.api_key).toBeUndefined();
  await w.settle(w.agent.configure({ search: null }));
  expect(await isOffered()).toBe(false);
});

test("a password goes in api_key, which is hidden, and not in the address, which is not", async () => {
  const base_url = "https://me:open-sesame@search.example";
  for (const given of [{ search: { provider: "searxng", base_url } }, { llm: { transcription: { base_url } } }])
    expect(configSchema.safeParse(given).error?.message).toMatch(/api_key/);
  const { requests } = await searchAt("searxng", 200, searxng, "", "me:open-sesame");
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("me:open-sesame")}`);
});

test("init's flags choose a provider", () => {
  const saved = { provider: "brave", api_key: KEY };
  expect(searchFromFlags({}, saved)).toBeUndefined();
  expect(searchFromFlags({ search: "Brave" }, saved)).toEqual(saved);
  expect(searchFromFlags({ search: "none" }, saved)).toEqual({});
  expect(searchFromFlags({ search: "searxng", searchUrl: "localhost:8888" }, saved)).toEqual({
    provider: "searxng",
    base_url: "http://localhost:8888",
  });
  expect(() => searchFromFlags({ search: "searxng" })).toThrow(/--search-url/);
  expect(() => searchFromFlags({ search: "google" })).toThrow(/--search: Use one of/);
});
