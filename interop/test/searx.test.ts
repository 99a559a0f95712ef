// `web_search` of the built daemon, through a real searx.
import { expect, it, onTestFinished } from "vitest";
import { startSearx } from "../peers/searx.ts";
import { daemonWithTools } from "./tool-results.ts";

const TIDES = { url: "https://tides.example/?port=1&day=2", title: "Tides & times", content: "High water at noon" };
const CAFE = { url: "https://cafe.example/", title: "Café Müller", content: "Чай и 抹茶, from 5 €" };
// searx takes what an engine gives for HTML, and answers with plain text, which must not be stripped again.
const CODE = { url: "https://code.example/", title: "Vec<T> in C++", content: "When a < b, use <vector> & go on" };
const MANY = Array.from({ length: 30 }, (_, n) => ({
  url: `https://owls.example/${n}`,
  title: `Owl ${n}`,
  content: "Hoot",
}));

const asHtml = (text: string): string => text.replaceAll("<", "&lt;");

it("searches through searx", async () => {
  const searx = await startSearx([
    TIDES,
    CAFE,
    { ...CODE, title: asHtml(CODE.title), content: asHtml(CODE.content) },
    ...MANY,
  ]);
  onTestFinished(searx.stop);
  const { use } = await daemonWithTools({ search: { provider: "searxng", base_url: searx.url } });
  const search = (query: string) => use("web_search", { query });

  for (const [query, { url, title, content }] of [
    ["tides & times", TIDES],
    ["抹茶", CAFE],
    ["C++", CODE],
  ] as const) {
    const { results, untrusted } = await search(query);
    expect.soft(results).toEqual([{ url, title, snippet: content }]);
    expect(untrusted).toBeDefined();
  }
  expect(await search("no such words")).toMatchObject({ success: true, results: [] });
  const { results } = await search("hoot");
  expect(results.length).toBeLessThan(MANY.length);
  expect(results[0].title).toBe("Owl 0");

  await searx.stop();
  expect(await search("tides")).toMatchObject({ success: false });
});
