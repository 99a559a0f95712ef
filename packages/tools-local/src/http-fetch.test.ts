import { actionOf, partOf } from "@didactyl/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { callTool } from "../../../apps/daemon/test/call.ts";
import { httpFetchTool } from "./http-fetch.ts";
import "./page-text.ts";

const url = "https://birds.test/a/b";

function site(body: () => string, type = "text/html") {
  const hits: string[] = [];
  const tool = httpFetchTool(async (address) => {
    hits.push(String(address));
    const response = new Response(body(), { headers: { "content-type": type } });
    return Object.defineProperty(response, "url", { value: String(address) });
  });
  return { tool, hits };
}
const textOf = async (html: string, input = {}) => (await callTool(site(() => html).tool, { url, ...input })).text;
const times = (count: number, make: (n: number) => string) => Array.from({ length: count }, (_, n) => make(n)).join("");
const links = (word: string) => times(40, (n) => `<li><a href="/${word}/${n}">${word} number ${n}</a></li>`);
const prose = (count: number) =>
  times(
    count,
    (n) => `<p>Herons stand, wait and strike, as paragraph ${n} explains at length to anyone who reads on.</p>`,
  );
const framed = (content: string) =>
  `<!doctype html><html><head><title>Birds &amp; co</title></head><body><nav><ul>${links("Navigation")}</ul></nav>
  <div class="top-menu"><ul>${links("Section")}</ul></div>${content}<footer><ul>${links("Legal")}</ul></footer></body></html>`;

test("an article loses its menus, marked or not, and keeps its title and links", async () => {
  const html =
    framed(`<div class="cookie-banner">We use cookies.</div><div><ul>${links("Unmarked")}</ul></div><div class="x"><div><h1>The heron</h1>
    ${prose(30)}<p>See <a href="../c?x=1&amp;copy=2">the map</a>, where 1 &lt; 2 and the birds are all drawn in.</p></div></div>`);
  const text = await textOf(html);
  expect(text).toMatch(
    /^Birds & co\s+The heron.*paragraph 29.*the map \[https:\/\/birds.test\/c\?x=1&copy=2\], where 1 < 2/s,
  );
  expect(text).not.toMatch(/Navigation|Section|Legal|Unmarked|cookies/);
  expect(await textOf(html, { menus: true })).toContain("Navigation number 3 [https://birds.test/Navigation/3]");
});

test.each([
  [
    "a list of links",
    `<p>Today's stories.</p><ul>${links("Story")}</ul>`,
    "Story number 39 [https://birds.test/Story/39]",
  ],
  ["prices beside prose", `<div>${prose(30)}</div><form><table><tr><td>Seed<td>4.20</table></form>`, "Seed | 4.20"],
  ["a restaurant's menu", `<div class="menu">${times(9, (n) => `<div>Soup ${n}: 5 €</div>`)}</div>`, "Soup 8: 5 €"],
  [
    "cards",
    `<main>${times(9, (n) => `<article><a href="/${n}">Feeder ${n}</a><b>${n} €</b></article>`)}</main>`,
    "8 €",
  ],
  ["too large for an article", `${"<i></i>".repeat(8000)}<p>The end.</p>`, "The end."],
])("a page that is no article keeps its text: %s", async (_, content, wanted) => {
  const text = await textOf(framed(content));
  expect(text).toContain(wanted);
  expect(text).not.toMatch(/Navigation|Section|Legal/);
});

test.each([
  `<div class="buy"><span>€29.99</span><button>Sold out</button><a href="/all">See all our feeders</a></div>`,
  "<form><p>€29.99</p><button>Sold out</button></form>",
  "<aside><b>€29.99</b> Sold out</aside>",
  '<div class="banner">€29.99 &amp; Sold out</div>',
])("a few words beside an article stay, though its menus go: %s", async (offer) => {
  const recent = `<ul>${times(9, (n) => `<li><a href="/${n}">Unmarked story number ${n}</a> 3 h ago</li>`)}</ul>`;
  const text = await textOf(framed(`${offer}<div>${recent}</div><div><div>${prose(30)}</div></div>`));
  expect(text).toMatch(/€29.99[\s&]+Sold out/);
  expect(text.match(/paragraph 7 /g)).toHaveLength(1);
  expect(text).not.toMatch(/Navigation|Legal|Unmarked|ago/);
});

test("a page of nothing but a menu gives that", async () => {
  expect(await textOf(`<nav>${links("Only")}</nav>`)).toContain("Only number 39");
});

test("the parts of a page come from one download, which the gate need not be asked about again", async () => {
  let version = 0;
  const page = (n: number) => times(400, (line) => `Zeile ${line} von Fassung ${n} 🐦\n`);
  const { tool, hits } = site(() => page(++version), "text/plain");
  const small = { maxOutputBytes: 2000, conversation: "admin" };
  let part = await callTool(tool, { url }, small);
  let text = part.text;
  while (part.next_offset) {
    expect(await actionOf(tool, { url, offset: part.next_offset })).toEqual({ effect: "none" });
    part = await callTool(tool, { url, offset: part.next_offset }, small);
    text += part.text;
  }
  expect([text, hits.length, part.labels]).toEqual([page(1), 1, ["foreign"]]);
  expect((await callTool(tool, { url, offset: 1e6 }, small)).error).toContain(`ends at offset ${text.length}`);
  expect(await actionOf(tool, { url: `${url}?secret`, offset: 5 })).toMatchObject({ effect: "fetch" });
  expect((await callTool(tool, { url }, small)).text).toContain("Fassung 2");

  const elsewhere = { url, offset: 5 };
  await actionOf(tool, elsewhere);
  await expect(tool.run(elsewhere, { conversation: "other" })).rejects.toThrow("not open here");
  expect(hits).toHaveLength(2);
  expect((await callTool(site(() => page(1), "text/plain").tool, elsewhere)).note).toContain("may not join up");
});

test("parts add up to their text, fit, and split no character", () => {
  const characters = ["👨‍👩‍👧", "e\u0301", "😀", '"', "\u0001", "日", "a", "<context"];
  const texts = fc.array(fc.constantFrom(...characters), { minLength: 1, maxLength: 400, size: "max" });
  const property = fc.property(texts, fc.integer({ min: 256, max: 600 }), (pieces, maxBytes) => {
    const [text, parts] = [pieces.join(""), []];
    for (let next = 0; next !== undefined; ) {
      const taken = partOf(text, next, maxBytes);
      expect(Buffer.byteLength(JSON.stringify(taken.part))).toBeLessThanOrEqual(maxBytes);
      expect(taken.part).not.toMatch(/^([\udc00-\udfff]|\u0301|\u200d|👩|👧)/);
      parts.push(taken.part);
      next = taken.next;
    }
    expect(parts.join("")).toBe(text);
  });
  fc.assert(property, { seed: 3, numRuns: 40 });
});
