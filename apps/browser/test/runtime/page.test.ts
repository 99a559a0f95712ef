// The built page as it is shipped.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { connect, Keys, PublicKey } from "../../../daemon/test/outside-client.ts";
import { API_KEY, calling, newKey, openPage, signIn, unlock } from "../harness.ts";
import { storedText } from "../stored.ts";
import { eventually } from "./eventually.ts";
import { storeSettings } from "./settings.ts";

const built = (name) => readFileSync(new URL(`../../dist/${name}`, import.meta.url), "utf8");
const JOKE = "Why did the ostrich cross the relay?";

async function agentPage(options) {
  const world = await openPage({ serviceWorkers: "allow", ...options });
  const [key, adminKeys] = [newKey(), Keys.generate()];
  await storeSettings(world.relay, key, { admin: adminKeys.publicKey.toHex(), llm: world.model.llm });
  const enter = () => signIn(world.page, { nsec: key.nsec, relays: [world.relay] });
  return { ...world, key, adminKeys, enter };
}

const cachesOf = (page) => page.evaluate(async () => (await caches.keys()).filter((name) => name.includes("-app ")));
const controlled = (page) =>
  eventually(async () => expect(await page.evaluate(() => !!navigator.serviceWorker.controller)).toBe(true));

it("posts and answers an outside client's DM, repeats nothing after a reload, and stores nothing in the clear", async () => {
  const { page, relay, model, key, adminKeys, enter } = await agentPage({
    reply: ({ role, content }) =>
      content.includes("joke") && role === "user"
        ? calling("nostr_post", { kind: 1, content: JOKE })
        : { content: "As you wished." },
  });
  await enter();
  const { nip17 } = await connect(adminKeys, relay.url);
  const answered = (count) => eventually(async () => expect(await nip17.inbox()).toHaveLength(count));
  await nip17.send(PublicKey.parse(key.pubkey), "Post a joke");
  await answered(1);
  expect(await nip17.inbox()).toMatchObject([{ text: "As you wished." }]);

  await page.reload();
  await unlock(page);
  await page.getByRole("log").getByText("As you wished.").waitFor();
  // Were presence not reclaimed, this would wait for over a minute.
  await nip17.send(PublicKey.parse(key.pubkey), "Still there?");
  await answered(2);
  expect(model.requests).toHaveLength(3);
  expect(relay.find({ kinds: [1] })).toMatchObject([{ content: JOKE }]);

  const stored = await storedText(page);
  expect(stored.length).toBeGreaterThan(5000);
  for (const clear of [JOKE, "Post a joke", "As you wished", API_KEY, adminKeys.publicKey.toHex(), "llm_config"]) {
    expect(stored).not.toContain(clear);
  }
});

it("opens with no host and no relay, on the settings that it last saw", async () => {
  const { page, site, relay, allow, enter } = await agentPage();
  allow(/WebSocket|ERR_CONNECTION_REFUSED|ERR_FAILED/);
  await enter();
  await controlled(page);
  site.close();
  relay.faults.down = true;
  await page.reload();
  await unlock(page);
  await page.getByLabel("Message", { exact: true }).fill("Anyone there?");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("Hello.").waitFor();
});

it("can be installed, takes a new build at the next load, and then drops the old one", async () => {
  const { page, site, context } = await openPage({ serviceWorkers: "allow" });
  await controlled(page);
  const devtools = await context.newCDPSession(page);
  expect(await devtools.send("Page.getAppManifest")).toMatchObject({ errors: [], manifest: { startUrl: site.url } });
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  site.files["sw.js"] = built("sw.js").replace(/"id":"\w+"/, '"id":"next"');
  site.files["index.html"] = built("index.html").replace("<body>", '<body id="next">');
  await page.evaluate(async () => {
    const changed = new Promise((resolve) => navigator.serviceWorker.addEventListener("controllerchange", resolve));
    await (await navigator.serviceWorker.ready).update();
    await changed;
  });
  expect(await cachesOf(page)).toHaveLength(2);
  await page.reload();
  expect(await page.evaluate(() => document.body.id)).toBe("next");
  await eventually(async () => expect(await cachesOf(page)).toEqual([expect.stringMatching(/next$/)]));
});

it("notifies of a due schedule once the page is closed, knowing only the time", async () => {
  const { page, context, enter } = await agentPage();
  await context.grantPermissions(["notifications"]);
  await enter();
  await controlled(page);
  const skill = { d: "tick", content: "Say tick.", trigger: "cron", filter: "*/2 * * * * *" };
  await page.getByLabel("Message", { exact: true }).fill(`/skill_create ${JSON.stringify(skill)}`);
  await page.keyboard.press("Enter");
  const due = () => page.evaluate(async () => (await caches.match("didactyl-due-v1"))?.text());
  await eventually(async () => expect(await due()).toMatch(/^\d{13}$/));

  const [worker] = context.serviceWorkers();
  await page.close();
  const shown = () =>
    worker.evaluate(async () => {
      // What the browser would dispatch for an installed app, at a time of its choosing.
      const work = [];
      dispatchEvent(Object.assign(new Event("periodicsync"), { waitUntil: (promise) => work.push(promise) }));
      await Promise.all(work);
      return (await registration.getNotifications()).map(({ title }) => title);
    });
  await eventually(async () => expect(await shown()).toEqual(["A schedule is due"]));
});

it("keeps the JavaScript of a signed-in first load under 150 kB gzipped", async () => {
  const { page, enter } = await agentPage({ serviceWorkers: "block" });
  await enter();
  const scripts = new Set();
  page.on("request", (request) => scripts.add(/assets\/.*\.js$/.exec(request.url())?.[0]));
  await page.reload();
  await unlock(page);
  await page.getByLabel("Message", { exact: true }).waitFor();
  await page.getByText(/^Listening/).waitFor();
  const sizes = [...scripts].filter(Boolean).map((name) => [name, gzipSync(built(name)).length]);
  const total = sizes.reduce((sum, [, size]) => sum + size, 0);
  expect(sizes.map(([name]) => name)).toContainEqual(expect.stringMatching(/agent-/));
  expect(total, sizes.join("\n")).toBeLessThan(150_000);
});
