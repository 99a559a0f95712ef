import { gzipSync } from "node:zlib";
import { specOf } from "@didactyl/core";
import { httpFetchTool } from "@didactyl/tools-local";
import { expect, it } from "vitest";
import { callTool } from "../../test/call.ts";
import { serveWeb } from "../../test/web.ts";
import { guardedNetwork } from "../net/network.ts";

const tool = httpFetchTool(guardedNetwork(["127.0.0.1"]).fetch);

async function get(type, body, { status = 200, ...headers } = {}) {
  const web = await serveWeb((_, response) =>
    response.writeHead(status, { "content-type": type, ...headers }).end(body),
  );
  return { origin: web.url, ...(await callTool(tool, { url: `${web.url}/a/b` })) };
}

it("gives a page as foreign text with whole links", async () => {
  const page = `<title>Birds</title><style>p{}</style><script>hidden()</script><h1>Emu &amp; co</h1>
    <p>See <a href="../c?x=1&amp;y=2">this</a> or <a href="javascript:x()">that</a>.<ul><li>a<li>b</ul><table><tr><td>1<td>2</table>`;
  const { origin, text, labels } = await get("text/html", page);
  expect(text.split(/\n+/)).toEqual([
    "Birds",
    "Emu & co",
    `See this [${origin}/c?x=1&y=2] or that.`,
    "- a",
    "- b",
    "1 | 2 |",
  ]);
  expect(labels).toEqual(["foreign"]);
});

it.each([
  ["text/plain; charset=ISO-8859-1", Buffer.from([0x80, 0xe9]), "€é"],
  ["text/html", Buffer.from("<meta charset=shift_jis>\x93\xfa", "latin1"), "日"],
  ["text/plain", Buffer.from("\ufeffé", "utf16le"), "é"],
  ["application/json; charset=nonsense", '{"a":"<b>é"}', '{"a":"<b>é"}'],
])("decodes %s", async (type, body, text) => expect((await get(type, body)).text).toBe(text));

it("reports binary answers and error statuses", async () => {
  expect((await get("image/png", "x")).note).toContain("not text");
  expect((await get("application/octet-stream", "a\0")).note).toContain("not text");
  expect(await get("text/plain", "gone", { status: 404 })).toMatchObject({ success: false, text: "gone" });
});

it("gives the start of a huge or deeply nested page", async () => {
  const packed = await get("text/plain", gzipSync('"é'.repeat(5e6)), { "content-encoding": "gzip" });
  expect(packed).toMatchObject({ note: expect.stringContaining("start"), text: expect.stringMatching(/^"é"é/) });
  expect((await get("text/html", `top${"<div>".repeat(400_000)}`)).text).toMatch(/^top/);
  const lists = await get("text/html", `${"<ul><li><a href=x>".repeat(30)}<pre>${"a\n".repeat(900_000)}`);
  expect(lists.text).toContain("\na\na\n");
});

it("hangs up on a stalled body at its time limit", async () => {
  const limit = { fire: undefined, closed: false };
  const web = await serveWeb((_, response) => response.on("close", () => (limit.closed = true)).write("a", limit.fire));
  const after = (_, fire) => {
    limit.fire = fire;
    return () => {};
  };
  expect((await callTool(tool, { url: web.url }, { clock: { after } })).error).toContain("30 s");
  await expect.poll(() => limit.closed).toBe(true);
});

it("tells the gate the URL as written, and keeps its schema short", () => {
  expect(tool.effect({ url: "Birds.test:8/a" })).toEqual({ effect: "fetch", reaches: ["Birds.test:8/a"] });
  for (const url of ["file:///a", "", "https://a:b@birds.test"]) expect(() => tool.effect({ url })).toThrow("https://");
  expect(JSON.stringify({ type: "function", function: specOf(tool) }).length).toBeLessThan(300);
});
