import { gzipSync } from "node:zlib";
import { testPerson } from "@didactyl/nostr/testing";
import { privateKeyFromSeedWords } from "nostr-tools/nip06";
import { npubEncode } from "nostr-tools/nip19";
import { decrypt } from "nostr-tools/nip49";
import { finalizeEvent, getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";
import { chooseMethod, newKey, openPage, PASSWORD, press, signedIn, signIn, startAnew, unlock } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { storedText } from "./stored.ts";

const announced = (relay, pubkey) =>
  expect.poll(() => relay.find({ kinds: [10002], authors: [pubkey] }), { timeout: 40_000 }).toHaveLength(1);

test("an nsec is kept only under its password, which a reload and a second tab ask for", async () => {
  const { page, relay, openTab } = await openPage();
  const { nsec, secret, pubkey } = newKey();
  await signIn(page, { typed: ` nostr:${nsec.toUpperCase()} `, relays: [relay] });
  await announced(relay, pubkey);

  const stored = await storedText(page);
  expect(decrypt(/ncryptsec1\w+/.exec(stored)[0], PASSWORD)).toEqual(secret);
  for (const clear of [nsec, Buffer.from(secret).toString("hex"), PASSWORD, "created_at"])
    expect(stored).not.toContain(clear);

  await page.reload();
  await unlock(page, "not the password");
  expect(await page.getByRole("alert").innerText()).toBe("That password is wrong.");
  await checkLooks(page, "unlock");
  await unlock(page);
  await (await openTab()).getByLabel("Password").waitFor();
});

test("a new agent shows 12 words, and they sign in again after signing out has wiped every tab", async () => {
  const { page, relay, openTab } = await openPage();
  await chooseMethod(page, /Create a new agent/, { relays: [relay] });
  await page.getByLabel("I have written them down").check();
  const words = await page.getByRole("listitem").allInnerTexts();
  expect(words).toHaveLength(12);
  await checkLooks(page, "create");
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Create the agent");
  await signedIn(page);
  const pubkey = getPublicKey(privateKeyFromSeedWords(words.join(" ")));
  await announced(relay, pubkey);
  expect(await storedText(page)).not.toContain(words.slice(0, 2).join(" "));

  const second = await openTab();
  await second.evaluate(() => localStorage.setItem("another-app", "stays"));
  second.on("dialog", (dialog) => dialog.accept());
  await second.evaluate(() => caches.open("didactyl-due-v1"));
  await press(second, "Sign out");
  for (const tab of [page, second]) await tab.getByRole("button", { name: /Create a new agent/ }).waitFor();
  expect(await storedText(page)).toBe('[["another-app","stays"]]');
  expect(await page.evaluate(() => caches.keys())).toEqual([]);

  const written = words.map((word, index) => `${index + 1}. ${word.toUpperCase()},`).join(" ");
  await signIn(page, { typed: written, relays: [relay] });
  await second.getByText(npubEncode(pubkey)).waitFor();
});

test("bad input is named and stores nothing, and public relays are offered without being contacted", async () => {
  const { page, relay } = await openPage();
  const { nsec, pubkey } = newKey();
  await chooseMethod(page, /Secret key/, { relays: [] });
  for (const [key, password, relays, complaint] of [
    [nsec, PASSWORD, "", "Name a relay"],
    [nsec, PASSWORD, nsec, "not a relay address"],
    [npubEncode(pubkey), PASSWORD, relay.url, "That is a public key"],
    [nsec.slice(0, -1), PASSWORD, relay.url, "not a secret key"],
    ["one two three", PASSWORD, relay.url, "this one has 3"],
    [nsec, "short", relay.url, "at least 8"],
  ]) {
    await page.getByLabel("Secret key or seed phrase").fill(key);
    await page.getByLabel("Password").fill(password);
    await page.getByLabel("Relays", { exact: true }).fill(relays);
    await press(page, "Sign in");
    await page.getByRole("alert").getByText(complaint).waitFor();
  }
  await press(page, "Add public relays");
  await expect.poll(() => page.getByLabel("Relays", { exact: true }).inputValue()).toContain("wss://");
  await checkLooks(page, "key");
  expect(await storedText(page)).toBe("[]");
});

test("a key that looks like a person's is not run until they insist", async () => {
  const { page, relay } = await openPage();
  const { nsec, secret, pubkey } = newKey();
  const follows = { kind: 3, created_at: 1, content: "", tags: [["p", testPerson(relay).pubkey]] };
  relay.put(finalizeEvent(follows, secret));
  await chooseMethod(page, /Secret key/, { relays: [relay] });
  await page.getByLabel("Secret key or seed phrase").fill(nsec);
  await page.getByLabel("Password").fill(PASSWORD);
  await press(page, "Sign in");
  await page.getByText("This key follows people").waitFor();
  await checkLooks(page, "own-key");
  expect(relay.find({ authors: [pubkey] })).toHaveLength(1);
  expect(await storedText(page)).toBe("[]");

  await press(page, "Run an agent on it");
  await startAnew(page);
  await announced(relay, pubkey);
});

test("an npub opens read-only, is remembered, and publishes nothing", async () => {
  const { page, relay } = await openPage();
  await chooseMethod(page, /Read-only/, { relays: [relay] });
  await page.getByLabel("Public key").fill(npubEncode(newKey().pubkey));
  await press(page, "Sign in");
  await signedIn(page);
  await page.reload();
  await page.getByRole("navigation").waitFor();
  expect(relay.find()).toEqual([]);
});

test("the sign-in screen is under 90 kB of gzipped script, and an address can set nothing in it", async () => {
  const { page, site, relay, context } = await openPage();
  await page.getByRole("button", { name: /Secret key/ }).waitFor();
  const loaded = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const scripts = loaded.filter((url) => url.endsWith(".js"));
  const sizes = await Promise.all(scripts.map(async (url) => gzipSync(await (await fetch(url)).arrayBuffer()).length));
  expect(scripts).not.toEqual([]);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(90_000);
  await checkLooks(page, "sign-in");

  const posted = [];
  context.on("request", (request) => request.method() === "GET" || posted.push(request.url()));
  await page.goto(`${site.url}?relay=${relay.url}#link=code&relay=${relay.url}`);
  await page.getByRole("alert").getByText("only at that daemon").waitFor();
  await press(page, /Secret key/);
  expect(await page.getByLabel("Relays", { exact: true }).inputValue()).toBe("");
  expect([page.url(), posted]).toEqual([site.url, []]);
});

test("a damaged login says so, and is left alone until the user signs out", async () => {
  const { page } = await openPage();
  await page.evaluate(() => localStorage.setItem("didactyl/login", '{"version":2}'));
  await page.reload();
  await page.getByText("from a newer Didactyl").waitFor();
  expect(await storedText(page)).toContain("didactyl/login");
});
