import { rmSync, writeFileSync } from "node:fs";
import { nip19 } from "nostr-tools";
import { expect, test } from "vitest";
import { makeHome } from "../../daemon/test/home.ts";
import { API_KEY, chooseMethod, newKey, openProfile, press, serveModel, serveRelay, signIn } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { storedText } from "./stored.ts";
import { eventually, go, openAgent, say, sees } from "./views/agent.ts";

test("the daemon's link opens its views, once, and leaves no secret behind", async () => {
  const { llm } = await serveModel(({ content }) => ({ content: `You said **${content.split("\n").at(-1)}**` }));
  const home = makeHome({ llm });
  const daemon = await home.start();
  const link = (await home.run(["link"])).stdout.trim();
  const [address, code] = link.split("#link=");
  expect(address).toBe(daemon.ready.page);

  const page = await (await openProfile()).openTab(link);
  await say(page, "hello");
  await page.getByRole("log").locator("strong", { hasText: "hello" }).waitFor();
  expect(page.url()).toBe(address);
  await page.reload();
  await say(page, "again");
  await page.getByRole("log").locator("strong", { hasText: "again" }).waitFor();
  expect(await page.getByRole("article").count()).toBe(4);

  const { nsec } = JSON.parse(home.read("owner-key.json"));
  const owner = Buffer.from(nip19.decode(nsec).data);
  const kept = (await storedText(page)) + JSON.stringify(daemon.events());
  for (const secret of [code, "#link", nsec, owner.toString("hex"), owner.toString("base64")])
    expect(kept).not.toContain(secret);
  expect(await storedText(page)).not.toContain("hello");

  const latecomer = await openProfile();
  latecomer.allow(/status of 410/);
  const refused = await latecomer.openTab(link);
  await refused.getByRole("alert").getByText("was used or has expired").waitFor();
  await chooseMethod(refused, /Secret key/, { relays: [] });
  await press(refused, "Add the daemon's relay");
  expect(await refused.getByLabel("Relays", { exact: true }).inputValue()).toBe(daemon.ready.relays[0]);

  // With the agent's own key, the page is a viewer of this daemon, although it has no admin.
  await refused.reload();
  await signIn(refused, { nsec: JSON.parse(home.read("key.json")).nsec, relays: daemon.ready.relays });
  await refused.getByText("running elsewhere (daemon)").waitFor();
  await refused.getByRole("log").waitFor();
});

test("the link that start prints replaces no login, and works on configured relays once that has signed out", async () => {
  const relay = await serveRelay();
  const { output } = makeHome({ relays: [relay.url] }).launch(["start"]);
  await expect.poll(() => output.stdout, { timeout: 40_000 }).toContain("is listening");
  const [link, address] = /(http\S+)#link=\S+/.exec(output.stdout);

  const page = await (await openProfile()).openTab(address);
  await signIn(page, { nsec: newKey().nsec, relays: [relay], mode: "admin" });
  await page.goto(link);
  await page.getByText("already signed in").waitFor();
  page.on("dialog", (dialog) => dialog.accept());
  await press(page, "Sign out");
  await page.getByRole("button", { name: /Secret key/ }).waitFor();
  await page.goto(link);
  await say(page, "/help");
  await page.getByRole("log").getByText("/status").waitFor();
});

test("the link's page tells a run from a dead daemon and a revoked login, keeps what was typed, and is sent no key", async () => {
  let answer = (_reply: object): void => {};
  const scene = await openAgent(() => new Promise((resolve) => (answer = resolve)), { place: "link" });
  const { page, log, model, home, daemon, start, key, allow } = scene;
  allow(/WebSocket/);
  const frames = [];
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => frames.push(payload)));
  await page.reload();
  const status = page.getByRole("banner");
  const box = page.getByLabel("Message", { exact: true });
  await sees(status, "Idle");
  await say(page, "Think hard");
  await sees(status, "Working");
  await eventually(() => model.requests).toHaveLength(1);

  await daemon.stop("SIGKILL");
  await sees(status, "Unreachable");
  await sees(page, "The daemon does not answer.");
  await say(page, "Anyone?");
  await sees(page.getByRole("alert"), "could not be reached");
  expect(await box.inputValue()).toBe("Anyone?");
  await checkLooks(page, "daemon-down");

  // It comes back on the same port, and on another relay.
  const config = { ...JSON.parse(home.read("config.json")), http: { port: Number(new URL(page.url()).port) } };
  writeFileSync(home.path("config.json"), JSON.stringify({ ...config, relays: [(await serveRelay()).url] }));
  const restarted = await start();
  await eventually(() => model.requests).toHaveLength(2);
  answer({ content: "Thought it through." });
  await sees(log, "Thought it through.");
  await go(page, "Settings");
  await page.getByLabel("API key", { exact: true }).waitFor();
  expect(frames.join()).toContain(model.llm.base_url);
  for (const secret of [API_KEY, key.nsec, Buffer.from(key.secret).toString("hex")])
    expect(frames.join()).not.toContain(secret);

  await go(page, "Chat");
  await restarted.stop();
  rmSync(home.path("owner-key.json"));
  await start();
  await sees(status, "Login revoked");
  expect(await box.inputValue()).toBe("Anyone?");
  await page.reload();
  await sees(page, "no longer accepts this login");
  await checkLooks(page, "revoked");
});

test("the link's page catches up after an outage, while hidden and with another tab, and sends nothing twice", async () => {
  const { page, log, model, openTab, allow } = await openAgent(undefined, { place: "link" });
  allow(/WebSocket/);
  let line: "open" | "deaf" | "cut" = "open";
  let cut = (): void => {};
  await page.routeWebSocket(/api\/remote/, (socket) => {
    if (line === "cut") return void socket.close();
    socket.connectToServer().onMessage((frame) => line === "open" && socket.send(frame));
    cut = () => {
      line = "cut";
      void socket.close();
    };
  });
  await page.reload();
  await sees(page.getByRole("banner"), "Idle");
  const box = page.getByLabel("Message", { exact: true });
  const hide = (value: boolean): Promise<unknown> =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);

  line = "deaf";
  await say(page, "Go on");
  await eventually(() => model.requests).toHaveLength(1);
  cut();
  await eventually(() => box.inputValue()).toBe("Go on");
  await go(page, "Tasks");
  await sees(page.getByRole("alert"), "could not be reached");
  await hide(true);
  line = "open";
  await sees(page.getByRole("banner"), "Idle");
  await hide(false);
  await sees(page, "Nothing to do");

  const other = await openTab(page.url());
  await other.getByLabel("New task").fill("From the other tab");
  await press(other, "Add");
  await sees(page, "From the other tab");

  await go(page, "Chat");
  await sees(log, "Hello.");
  expect([await box.inputValue(), await page.getByRole("alert").count()]).toEqual(["", 0]);
  await say(page, "Go on");
  await eventually(() => model.requests).toHaveLength(2);
});

test("asked for a link with no daemon running, the command says so", async () => {
  expect(await makeHome().run(["link"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("No agent"),
  });
});
