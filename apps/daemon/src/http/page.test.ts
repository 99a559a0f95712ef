import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openLinks } from "./link.ts";
import { pageRoute } from "./page.ts";
import { serveHttp } from "./server.ts";

const TOKEN = "a-token-of-some-length";

async function serve(routes) {
  const server = await serveHttp({ host: "127.0.0.1", port: 0, token: TOKEN, routes, upgrade() {}, onError() {} });
  onTestFinished(server.close);
  return { port: server.port, url: `http://${server.authority}` };
}

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), "didactyl-page-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "page/assets"), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return join(folder, "page");
}

test("the page's files are served with their types and its policy, and no other file is", async () => {
  const html = `<head><meta http-equiv="Content-Security-Policy"\n content="script-src 'self'" /></head>`;
  const folder = folderWith({ "page/index.html": html, "page/assets/a.js": "1", "outside.js": "2" });
  const { url, port } = await serve([await pageRoute(folder)]);
  const page = await fetch(url);
  expect(await page.text()).toContain("didactyl-daemon");
  expect(Object.fromEntries(page.headers)).toMatchObject({
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": "script-src 'self'; frame-ancestors 'none'",
    "x-frame-options": "DENY",
  });
  expect((await fetch(`${url}/assets/a.js?v=1`)).headers.get("content-type")).toContain("text/javascript");
  // `fetch` would resolve the dots before sending.
  for (const path of ["/../outside.js", "/assets/../../outside.js", "/%2e%2e/outside.js", "/assets", "/%"]) {
    const [response] = await once(get({ host: "127.0.0.1", port, path }), "response");
    expect([path, response.resume().statusCode]).toEqual([path, 404]);
  }
});

test("without a built page, the address says how to get one", async () => {
  const { url } = await serve([await pageRoute(folderWith({}))]);
  expect((await (await fetch(url)).json()).error).toContain("npm run build");
});

test("a code takes the token to get, works once, for this origin, and expires", async () => {
  const grant = { key: "k", agent: "a", relays: [] };
  const links = openLinks(() => grant);
  const { url } = await serve(links.routes);
  const issue = (headers) => fetch(`${url}/api/link`, { method: "POST", headers });
  const redeem = (body, headers) => fetch(`${url}/api/link/redeem`, { method: "POST", body, headers });
  expect((await issue()).status).toBe(401);
  const { code } = await (await issue({ authorization: `Bearer ${TOKEN}` })).json();
  expect((await redeem("")).status).toBe(410);
  expect((await redeem(code, { origin: "https://other.example" })).status).toBe(403);
  const both = await Promise.all([redeem(code), redeem(code)]);
  expect(both.map(({ status }) => status).sort()).toEqual([200, 410]);
  expect(await both.find(({ ok }) => ok).json()).toEqual(grant);

  const late = links.newCode();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 16 * 60_000 });
  onTestFinished(() => vi.useRealTimers());
  expect((await redeem(late)).status).toBe(410);
});
