import { expect, it } from "vitest";
import { pdfOf } from "../../../../packages/tools-local/test/pdf-of.ts";
import { calling } from "../harness.ts";
import { bareWorld, eventually } from "./bare.ts";

const PAGE = "https://news.example/story";
const refused = (pattern) => ({ success: false, error: expect.stringMatching(pattern) });

/** The model makes the call that the message spells out, and `PAGE` is a story. */
async function toolWorld() {
  const next = [];
  const world = await bareWorld(({ role, content }) =>
    role === "tool" ? (next.shift() ?? { content }) : calling(...JSON.parse(content.split("\n").at(-1))),
  );
  world.allow(/news\.example/);
  const story = { contentType: "text/html", body: "<h1>Ostrich</h1><script>hidden()</script>" };
  await world.context.route(PAGE, (route) => route.fulfill(story));
  // Headless Chromium has no picker to show, so it picks a folder in the origin's private file system.
  await world.context.addInitScript(() => {
    window.showDirectoryPicker = async () =>
      (await navigator.storage.getDirectory()).getDirectoryHandle("work", { create: true });
  });
  const tab = await world.ready();
  const viaModel = (...call) => tab.ask(JSON.stringify(call));
  function afterPage(...call) {
    next.push(calling(...call));
    return viaModel("browser_fetch", { url: PAGE });
  }
  async function labelsOf(...call) {
    await tab.ask("/new");
    return (await viaModel(...call)).labels.sort();
  }
  return { ...world, tab, viaModel, afterPage, labelsOf };
}

async function clicked(tab, name, pending) {
  await tab.page.getByRole("button", { name }).click();
  return pending;
}

it("fetches public pages as foreign text, and nothing private", async () => {
  const { context, site, model, tab, labelsOf } = await toolWorld();
  expect(await tab.call("browser_fetch", { url: PAGE })).toMatchObject({ success: true, text: "Ostrich" });
  expect(await labelsOf("browser_fetch", { url: PAGE })).toEqual(["foreign"]);
  const offered = model.requests[0].tools.map((tool) => tool.function.name);
  expect(offered.filter((name) => /^(browser|local)_/.test(name))).toEqual(["browser_fetch"]);

  const reached = [];
  context.on("request", (request) => reached.push(request.url()));
  for (const url of [site.url, site.url.replace("127.0.0.1", "localhost"), model.llm.base_url]) {
    expect(await tab.call("browser_fetch", { url })).toMatchObject(refused(/private/));
    expect(await tab.call("browser_tab_open", { url })).toMatchObject(refused(/private/));
  }
  expect(await tab.call("browser_tab_open", { url: "javascript:void(0)" })).toMatchObject(refused(/https:/));
  expect(reached).toEqual([]);

  await context.route(`${PAGE}/moved`, (route) => route.fulfill({ status: 302, headers: { location: site.url } }));
  expect(await tab.call("browser_fetch", { url: `${PAGE}/moved` })).toMatchObject(refused(/redirects/));
  await context.route(`${PAGE}/shut`, (route) => route.fulfill({ headers: { "access-control-allow-origin": "null" } }));
  expect(await tab.call("browser_fetch", { url: `${PAGE}/shut` })).toMatchObject(refused(/CORS/));
});

it("opens a tab and uses the clipboard after a click, in whichever tab it comes", async () => {
  const { context, tab, open } = await toolWorld();
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const other = await open();
  const copy = tab.call("browser_clipboard", { action: "write", text: "plum" });
  expect(await clicked(other, /Copy.*plum/, copy)).toEqual({ success: true });
  const read = () => tab.call("browser_clipboard", { action: "read" });
  expect(await clicked(other, /Show the agent/, read())).toMatchObject({ success: true, text: "plum" });
  expect(await clicked(tab, "Decline", read())).toMatchObject(refused(/declined/));

  const opened = context.waitForEvent("page");
  await clicked(tab, `Open ${PAGE}`, tab.call("browser_tab_open", { url: PAGE }));
  await (await opened).waitForURL(PAGE);
  expect(await (await opened).evaluate(() => opener)).toBeNull();
});

it("keeps values apart from the page's own, and remembers which came after foreign text", async () => {
  const { tab, afterPage, labelsOf } = await toolWorld();
  const kept = (input) => tab.call("browser_local_storage", input);
  await tab.page.evaluate(() => localStorage.setItem("didactyl/login", "the login"));
  for (const key of ["didactyl/login", "../../meta/runtime"])
    expect((await kept({ action: "get", key })).value).toBeNull();
  await kept({ action: "set", key: "città", value: "Roma" });
  expect(await kept({ action: "list" })).toEqual({ success: true, keys: ["città"] });
  expect(await labelsOf("browser_local_storage", { action: "get", key: "città" })).toEqual(["private"]);

  await afterPage("browser_local_storage", { action: "set", key: "città", value: "Ostrich" });
  expect(await labelsOf("browser_local_storage", { action: "get", key: "città" })).toEqual(["foreign", "private"]);
  expect((await afterPage("browser_local_storage", { action: "remove", key: "città" })).status).toBe("asking");
});

it("reads and writes in the picked folder only, and marks what a foreign run wrote", async () => {
  const { tab, afterPage, labelsOf } = await toolWorld();
  const write = tab.call("local_file_write", { path: "notes/a.md", content: "Fig 🐦" });
  expect(await clicked(tab, /Pick a folder/, write)).toEqual({ success: true, bytes: 8 });
  expect(await tab.page.evaluate(() => session.folder.name())).toBe("work");
  const read = (path) => tab.call("local_file_read", { path });
  expect(await read("./notes/a.md")).toMatchObject({ content: "Fig 🐦" });
  expect(await read(".")).toMatchObject({ entries: ["notes/"] });
  expect(await read("../a.md")).toMatchObject(refused(/inside the picked folder/));
  expect(await read("b.md")).toMatchObject(refused(/no such file/));
  expect(await labelsOf("local_file_read", { path: "notes/a.md" })).toEqual(["private"]);

  expect((await afterPage("local_file_write", { path: "notes/a.md", content: "Ostrich" })).status).toBe("asking");
  await tab.ask("yes");
  expect(await labelsOf("local_file_read", { path: "notes/a.md" })).toEqual(["foreign", "private"]);
});

it("edits and searches the picked folder, and reads a PDF there in a worker", async () => {
  const { tab } = await toolWorld();
  await clicked(
    tab,
    /Pick a folder/,
    tab.call("local_file_write", { path: "a/list.txt", content: "eggs\r\nmilk\r\n" }),
  );
  await tab.call("local_file_write", { path: "bill.pdf", content: pdfOf(["Tea: 42 euros"]).toString() });
  await tab.call("local_file_edit", { path: "a/list.txt", old: "eggs\nmilk", new: "eggs\nham\ntea" });
  expect(await tab.call("local_file_read", { path: "a/list.txt" })).toMatchObject({
    content: "eggs\r\nham\r\ntea\r\n",
  });
  expect((await tab.call("local_file_search", { query: "tea" })).matches).toEqual([
    { path: "a/list.txt", lines: ["3: tea"] },
    { path: "bill.pdf", lines: ["page 1: Tea: 42 euros"] },
  ]);
});

it("shares the folder with a tab in which it was picked, and forgets it in all", async () => {
  const { tab, open } = await toolWorld();
  const other = await open();
  expect(await clicked(other, /Pick a folder/, tab.call("local_file_read"))).toMatchObject({ entries: [] });
  await other.page.evaluate(() => session.folder.forget());
  await eventually(async () => expect(await tab.page.evaluate(() => session.folder.name())).toBeUndefined());
});
