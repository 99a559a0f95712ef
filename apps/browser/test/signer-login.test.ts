import { testPerson } from "@didactyl/nostr/testing";
import { keySigner } from "@didactyl/signer-interface/key";
import { npubEncode } from "nostr-tools/nip19";
import { expect, onTestFinished, test } from "vitest";
import { testBunker } from "../../../packages/signer-interface/test/bunker.ts";
import { chooseMethod, newKey, openPage, PASSWORD, press, signedIn, startAnew, unlock } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { storeSettings } from "./runtime/settings.ts";
import { storedText } from "./stored.ts";
import { say, sees } from "./views/agent.ts";

/** A script that installs `window.nostr` with these ciphers. Like an extension's, its key is outside the page. */
const installing = (ciphers) => `window.nostr = {
  getPublicKey: () => askSigner("getPublicKey"),
  signEvent: (event) => askSigner("signEvent", event),
  ${ciphers.map((name) => `${name}: { encrypt: (...args) => askSigner("${name}.encrypt", ...args), decrypt: (...args) => askSigner("${name}.decrypt", ...args) }`)}
};`;

async function withSigner(options) {
  const scene = await openPage(options);
  const account = newKey();
  const refused = new Set();
  await scene.context.exposeFunction("askSigner", (path, ...args) => {
    if (refused.has(path)) throw new Error("User rejected");
    return path.split(".").reduce((object, name) => object[name], keySigner(account.secret))(...args);
  });
  return { ...scene, account, refused };
}

const announced = (relay, pubkey) =>
  expect.poll(() => relay.find({ kinds: [10002], authors: [pubkey] }), { timeout: 40_000 }).toHaveLength(1);

test("an extension signs in, opens the page again by itself, and does not when it is on another account", async () => {
  const { page, relay, context, account, openTab } = await withSigner();
  await chooseMethod(page, /Browser extension/, { relays: [relay] });
  await press(page, "Sign in");
  await page.getByRole("alert").getByText("No Nostr extension").waitFor();

  await context.addInitScript(installing(["nip04", "nip44"]));
  await page.evaluate(installing(["nip04", "nip44"]));
  await press(page, "Sign in");
  await startAnew(page);
  await announced(relay, account.pubkey);
  await (await openTab()).getByRole("navigation").waitFor();

  Object.assign(account, newKey());
  await (await openTab()).getByRole("alert").getByText("another account").waitFor();
});

test("a signer that refuses is named as the cause, and no warning outlasts that", async () => {
  const { page, relay, model, account, refused } = await withSigner();
  await storeSettings(relay, account, { admin: newKey().pubkey, llm: model.llm });
  await page.evaluate(installing(["nip04", "nip44"]));
  refused.add("signEvent");
  await chooseMethod(page, /Browser extension/, { relays: [relay] });
  await press(page, "Sign in");
  await sees(page, "Waiting for your signer.");
  const banners = page.locator(".banners .notice");
  expect(await banners.allInnerTexts()).toEqual([expect.stringContaining("User rejected")]);
  await checkLooks(page, "signer-refuses");
  refused.clear();
  await sees(page, /^Listening/);
  await expect.poll(() => banners.allInnerTexts()).toEqual([]);
});

test("the script slot is loaded only when chosen, and says when it is empty", async () => {
  const { page, relay, site, account, allow } = await withSigner();
  allow(/404.*signer\.js/);
  await chooseMethod(page, /Signer script/, { relays: [relay] });
  await press(page, "Sign in");
  await page.getByRole("alert").getByText("no signer script").waitFor();

  site.files["signer.js"] = installing(["nip04", "nip44"]);
  await page.reload();
  await chooseMethod(page, /Signer script/, { relays: [relay] });
  expect(await page.evaluate("window.nostr")).toBeUndefined();
  await press(page, "Sign in");
  await startAnew(page);
  await announced(relay, account.pubkey);
  await page.reload();
  await page.getByRole("navigation").waitFor();
});

test("a signer without NIP-44 chats over NIP-04, and says so", async () => {
  const { page, relay, account } = await withSigner();
  const agent = testPerson(relay);
  await page.evaluate(installing(["nip04"]));
  await chooseMethod(page, /Browser extension/, { relays: [relay], mode: "admin" });
  await press(page, "Sign in");
  await page.getByLabel("The agent's npub").fill(npubEncode(agent.pubkey));
  await press(page, /^Add$/);
  await page.getByText("has no NIP-44").waitFor();
  await page.getByLabel("Message").fill("ping");
  await press(page, "Send");
  await expect.poll(() => agent.inbox, { timeout: 40_000 }).toMatchObject([{ text: "ping", protocol: "nip04" }]);
  await agent.send(account.pubkey, "pong", "nip04");
  await page.getByRole("log").getByText("pong").waitFor();
});

test("a bunker pairs by link, resumes with the password, and shows where it wants an approval", async () => {
  const { page, relay } = await openPage();
  const bunker = testBunker(relay);
  const provider = await bunker.start();
  onTestFinished(bunker.stop);
  await chooseMethod(page, /^Bunker/, { relays: [relay], mode: "admin" });
  await page.getByLabel("Bunker link").fill(bunker.link);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await signedIn(page);
  expect(provider.client).toBeDefined();
  expect(await storedText(page)).not.toMatch(/clientKey|sesame/);

  await page.reload();
  await unlock(page);
  const agent = testPerson(relay);
  await page.getByLabel("The agent's npub").fill(agent.pubkey);
  await press(page, /^Add$/);
  await page.getByLabel("Message").fill("through the bunker");
  await press(page, "Send");
  await expect.poll(() => agent.inbox, { timeout: 40_000 }).toMatchObject([{ from: bunker.user }]);

  await bunker.stop();
  bunker.challenge("https://bunker.example/approve");
  await page.getByLabel("Message").fill("this one needs approval");
  await press(page, "Send");
  await page.getByRole("link", { name: /approval at bunker.example/ }).waitFor();
});

test("a bunker that is silent is asked again, and after 35 seconds gives its agent back, which then opens offline", async () => {
  const { page, relay, model, context, allow } = await openPage({ reply: () => ({ content: "Noted." }) });
  allow(/ERR_INTERNET_DISCONNECTED/);
  const bunker = testBunker(relay);
  const { upstream } = bunker;
  for (const [d, record] of Object.entries({
    llm_config: model.llm,
    agent_config: { admin: { pubkey: newKey().pubkey } },
  })) {
    const content = await upstream.nip44.encrypt(bunker.user, JSON.stringify(record));
    relay.put(await upstream.signEvent({ kind: 30078, created_at: 1_700_000_000, tags: [["d", d]], content }));
  }
  // Nobody approves the first attempt.
  const waits = [125_000, 35_000];
  const encrypt = async (...input) => {
    const wait = waits.shift();
    if (wait) await page.clock.fastForward(wait);
    if (wait > 120_000) return new Promise(() => {});
    return upstream.nip44.encrypt(...input);
  };
  await bunker.start({ upstream: { ...upstream, nip44: { ...upstream.nip44, encrypt } } });
  onTestFinished(bunker.stop);
  await context.clock.install({ time: Date.now() - 160_000 });
  await page.reload();
  await chooseMethod(page, /^Bunker/, { relays: [relay] });
  await page.getByLabel("Bunker link").fill(bunker.link);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await page
    .getByRole("alert")
    .getByText(/bunker/)
    .waitFor();
  await checkLooks(page, "bunker-silent");
  await press(page, "Sign in");
  await sees(page, /^Listening/);
  expect(await page.getByText("lacks NIP-44").count()).toBe(0);
  await say(page, "The fern is called Gustav.");
  await expect.poll(() => relay.find({ "#d": ["didactyl/history"] }), { timeout: 40_000 }).toHaveLength(1);

  relay.faults.down = true;
  await page.reload();
  await unlock(page);
  await sees(page.getByRole("log"), "The fern is called Gustav.");
  await sees(page, "This page reaches no relay.");
  await context.setOffline(true);
  await sees(page, "This device is offline.");
  await checkLooks(page, "offline");
  expect(await storedText(page)).not.toContain(model.llm.api_key);
  await context.setOffline(false);
  relay.faults.down = false;
  await sees(page, /^Listening/);
  await expect.poll(() => page.locator(".banners .notice").allInnerTexts()).toEqual([]);
});

test("a bunker without NIP-44 is found out, also after a reload, until it gains that", async () => {
  const { page, relay } = await openPage();
  const bunker = testBunker(relay);
  const unsupported = () => Promise.reject(new Error("Unsupported method"));
  const nip44 = { encrypt: unsupported, decrypt: unsupported };
  await bunker.start({ upstream: { ...bunker.upstream, nip44 } });
  onTestFinished(bunker.stop);
  await chooseMethod(page, /^Bunker/, { relays: [relay] });
  await page.getByLabel("Bunker link").fill(bunker.link);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await startAnew(page);
  await page.getByText("lacks NIP-44").waitFor();
  await page.reload();
  await unlock(page);
  await page.getByText("lacks NIP-44").waitFor();

  Object.assign(nip44, bunker.upstream.nip44);
  await page.reload();
  await unlock(page);
  await expect.poll(() => storedText(page), { timeout: 40_000 }).toContain('lacksNip44\\":false');
});

test("a bunker pairs by the page's QR code, and runs the agent", async () => {
  const { page, relay } = await openPage();
  const bunker = testBunker(relay);
  await chooseMethod(page, /^Bunker/, { relays: [relay] });
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await page.getByRole("img", { name: /QR code/ }).waitFor();
  await checkLooks(page, "bunker-qr");
  await bunker.start({}, await page.getByRole("textbox", { name: "Connection link" }).inputValue());
  onTestFinished(bunker.stop);
  await startAnew(page);
  await announced(relay, bunker.user);
});
