import { statSync, writeFileSync } from "node:fs";
import { expect, it } from "vitest";
import { pdfOf } from "../../../packages/tools-local/test/pdf-of.ts";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";
import { serveWeb } from "./web.ts";

it("guards its port, its fetches and its files, across a restart", async () => {
  const allowed = await serveWeb((_, response) => response.setHeader("content-type", "text/html").end("<b>Emu</b>"));
  const other = await serveWeb();
  const script = [];
  const { llm } = await serveModel((last) => script.shift() ?? { content: last.content });
  const home = makeHome({ llm, http: { port: 0, allow_private: [allowed.url] } });
  const ask = async (text, ...calls) => {
    script.push(...calls);
    return (await home.run(["ask", text])).stdout;
  };
  const { ready, stop } = await home.start();

  const token = home.read("token").trim();
  const status = (headers) => fetch(`http://127.0.0.1:${ready.port}/api/status`, { headers });
  expect(statSync(home.path("token")).mode & 0o777).toBe(0o600);
  expect((await status()).status).toBe(401);
  expect(await (await status({ authorization: `Bearer ${token}` })).json()).toMatchObject({ npub: ready.npub });

  expect(await ask("Read it", calling("local_file_read", { path: "../token" }))).toContain("outside the working");
  expect(await ask(`Get ${other.url}`, calling("local_http_fetch", { url: other.url }))).toContain("allow_private");
  expect(other.sockets).toBe(0);
  expect(await ask(`Get ${allowed.url}`, calling("local_http_fetch", { url: allowed.url }))).toContain('"text":"Emu"');
  writeFileSync(home.path("workspace/bill.pdf"), pdfOf(["Due: 42"]));
  expect(await ask('/local_file_read {"path":"bill.pdf"}')).toContain('"content":"Due: 42"');
  const saving = [
    calling("local_http_fetch", { url: allowed.url }),
    calling("local_file_write", { path: "emu", content: "Emu" }),
  ];
  expect(await ask(`Save ${allowed.url}`, ...saving)).toContain("/approve");
  await ask("yes");
  await stop();

  expect(await ask("Read it", calling("local_file_read", { path: "emu" }))).toMatch(/untrusted.*"content":"Emu"/);
  expect(home.read("token").trim()).toBe(token);
}, 90_000);
