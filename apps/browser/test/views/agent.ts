import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect, onTestFinished, test } from "vitest";
import { makeHome } from "../../../daemon/test/home.ts";
import { newKey, openPage, press, signIn, unlock } from "../harness.ts";
import { storeSettings } from "../runtime/settings.ts";

/**
 * The relay's limit for a daemon that is reached over Nostr. The page, the daemon and the test share it, and time is real.
 * At the 6 of a strict public relay, the steps outlast the tests' timeouts.
 */
const WRITES_PER_MINUTE = Number(process.env.DIDACTYL_WRITES_PER_MINUTE ?? 60);

/** A new agent at its first-run form, with someone to be its admin. */
export async function openNewAgent(options) {
  const opened = await openPage(options);
  const key = newKey();
  await signIn(opened.page, { nsec: key.nsec, relays: [opened.relay] });
  return { ...opened, key, admin: testPerson(opened.relay) };
}

export async function fillFirstRun({ page, model, admin }) {
  await fill(page, {
    Address: model.llm.base_url,
    "Model name": model.llm.model,
    "API key": model.llm.api_key,
    "Admin’s npub": npubEncode(admin.pubkey),
  });
}

export async function addAgent(page, pubkey, name) {
  await press(page, "Manage");
  await page.getByLabel("The agent's npub").fill(npubEncode(pubkey));
  await page.getByLabel("Name").fill(name);
  await press(page, /^Add$/);
}

async function startDaemon({ relay, key }) {
  const home = makeHome({ relays: [relay.url], lookup_relays: [] });
  const start = () => home.start({ DIDACTYL_NSEC: key.nsec });
  return { home, start, daemon: await start() };
}

/** The ways to get to an agent's views. */
const PLACES = {
  async tab({ page, relay, key }) {
    await signIn(page, { nsec: key.nsec, relays: [relay] });
  },
  async link(scene) {
    const started = await startDaemon(scene);
    await scene.page.goto((await started.home.run(["link"])).stdout.trim());
    return started;
  },
  async relay(scene) {
    const { page, relay, key, adminKey } = scene;
    relay.faults.writeLimit = { perMinute: WRITES_PER_MINUTE, banAfter: 10 };
    onTestFinished(() => expect(relay.writes.bans, "bans").toBe(0));
    const [started] = await Promise.all([
      startDaemon(scene),
      signIn(page, { nsec: adminKey.nsec, relays: [relay], mode: "admin" }),
    ]);
    await addAgent(page, key.pubkey, "Ada");
    await page.getByRole("navigation", { name: "Views" }).waitFor();
    return started;
  },
};

/** An agent that is set up, at its conversation. `reload` loads the page again, and gets past any password. */
export async function openAgent(reply, { place = "tab", ...options } = {}) {
  const opened = await openPage({ ...options, reply });
  const { page, relay } = opened;
  const [key, adminKey] = [newKey(), newKey()];
  const admin = testPerson(relay, { secret: adminKey.secret });
  await storeSettings(relay, key, { admin: admin.pubkey, llm: opened.model.llm });
  const more = await PLACES[place]({ ...opened, key, adminKey });
  const log = page.getByRole("log");
  await log.waitFor();
  const reload = () => page.reload().then(() => place === "link" || unlock(page));
  return { ...opened, ...more, place, key, admin, log, reload };
}

/**
 * Runs a test for an agent in the tab, for a daemon by its link, and for a daemon over a relay with a write limit.
 * Each of the last two starts a daemon, so `npm test` runs only those that a test names as `always`.
 */
export function testEverywhere(name, body, always = ["tab"]) {
  test.each(process.env.DIDACTYL_ALL_TESTS ? Object.keys(PLACES) : always)(`${name} (%s)`, (place) =>
    body((reply, options) => openAgent(reply, { ...options, place })),
  );
}

export async function fill(scope, values) {
  for (const [label, value] of Object.entries(values)) await scope.getByLabel(label, { exact: true }).fill(value);
}

export async function say(page, text) {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

export const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const eventually = (read) => expect.poll(read, { timeout: 40_000 });

/** Presses a button that asks "Really …?" first. */
export async function pressTwice(scope, name) {
  await press(scope, name);
  await press(scope, /^Really/);
}
