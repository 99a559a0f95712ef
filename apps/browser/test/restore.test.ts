import { keySigner } from "@didactyl/signer-interface/key";
import { generateSeedWords, privateKeyFromSeedWords } from "nostr-tools/nip06";
import { nsecEncode } from "nostr-tools/nip19";
import { getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";
import { makeHome } from "../../daemon/test/home.ts";
import { chooseMethod, newKey, openPage, openProfile, PASSWORD, press, serveModel, signIn, unlock } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { storeSettings } from "./runtime/settings.ts";
import { eventually, fill, go, openAgent, pressTwice, say, sees } from "./views/agent.ts";

const historyOn = (relay) => relay.find({ kinds: [30078], "#d": ["didactyl/history"] });

test("12 words with Enter between them bring the agent back, past a relay that is down and then slow", async () => {
  const { page, relay, model, site } = await openPage({ reply: () => ({ content: "Noted." }) });
  const words = generateSeedWords();
  const secret = privateKeyFromSeedWords(words);
  const key = { nsec: nsecEncode(secret), pubkey: getPublicKey(secret) };
  await storeSettings(relay, key, { admin: newKey().pubkey, llm: model.llm });
  relay.faults.down = true;

  await chooseMethod(page, /Secret key/, { relays: [relay] });
  const [field, password] = [page.getByLabel("Secret key or seed phrase"), page.getByLabel("Password")];
  await field.focus();
  for (const word of words.split(" ")) {
    await page.keyboard.insertText(word);
    await page.keyboard.press("Enter");
  }
  await password.fill(PASSWORD);
  expect([await field.getAttribute("type"), await password.getAttribute("type")]).toEqual(["password", "password"]);
  await press(page, "Show secret key");
  await press(page, "Show password");
  await expect.poll(() => password.getAttribute("type")).toBe("text");
  await checkLooks(page, "words");
  await press(page, "Sign in");
  await page.getByRole("heading", { name: "No relay answered" }).waitFor();
  await checkLooks(page, "no-relay");
  await press(page, "Back");
  expect((await field.inputValue()).trim()).toBe(words);
  await press(page, "Sign in");
  await page.getByRole("heading", { name: "No relay answered" }).waitFor();

  // Slower than the two seconds for which a start waits, until the page is open.
  Object.assign(relay.faults, { down: false, delayMs: 3500 });
  await page.evaluate(() => {
    window.titles = [];
    new MutationObserver(() => titles.push(document.title)).observe(document.head, { subtree: true, childList: true });
  });
  await press(page, "Look again");
  await sees(page, "Fetching this agent from its relays");
  relay.faults.delayMs = 0;
  await sees(page, /^Listening/);
  await page.getByText("Fetching this agent").waitFor({ state: "detached" });
  expect(new Set(await page.evaluate("titles"))).toEqual(new Set(["Chat · Didactyl"]));

  // A daemon waits 15 seconds before it stores an exchange, and a minute before the next.
  for (const text of ["The fern is called Gustav.", "It likes the shade."]) {
    await say(page, text);
    const stored = async () =>
      historyOn(relay).length > 0 && keySigner(secret).nip44.decrypt(key.pubkey, historyOn(relay)[0].content);
    await eventually(stored).toEqual(expect.stringContaining(text));
  }
  await page.close();
  const elsewhere = await (await openProfile()).openTab(site.url);
  await signIn(elsewhere, { nsec: key.nsec, relays: [relay] });
  await sees(elsewhere.getByRole("log"), "It likes the shade.");
});

test("signing out waits for what no relay has, and the next agent gets its first run", async () => {
  const { page, relay, log } = await openAgent(() => ({ content: "Noted." }));
  await sees(page, /^Listening/);
  relay.faults.down = true;
  await sees(page, "This page reaches no relay.");
  expect(await page.getByRole("button", { name: "Take over" }).count()).toBe(0);
  await say(page, "Keep this.");
  await sees(log, "Noted.");
  await go(page, "Settings");
  await pressTwice(page, "Sign out");
  await sees(page, "not reached a relay");
  expect(await page.locator(":focus").innerText()).toBe("Stay signed in");
  await checkLooks(page, "unsent");
  await press(page, "Stay signed in");
  await pressTwice(page, "Sign out");
  await sees(page, "not reached a relay");
  relay.faults.down = false;

  await chooseMethod(page, /Create a new agent/, { relays: [relay] });
  expect(historyOn(relay)).toHaveLength(1);
  await sees(page, "Write the relays down beside the words.");
  await page.getByLabel("I have written them down").check();
  await fill(page, { Password: PASSWORD });
  await press(page, "Create the agent");
  await page.getByRole("heading", { name: "Set up your agent" }).waitFor();
});

test("taking over from a default daemon warns, goes on with its thread, and can be handed back", async () => {
  const { llm } = await serveModel(() => ({ content: "Noted." }));
  const home = makeHome({ llm });
  const daemon = await home.start();
  const page = await (await openProfile()).openTab(daemon.ready.page);
  await signIn(page, { nsec: JSON.parse(home.read("key.json")).nsec, relays: daemon.ready.relays });
  await press(page, "Take over");
  await sees(page, "Take over from the daemon?");
  await checkLooks(page, "take-over");

  expect(await home.run(["ask", "The fern is called Gustav."])).toMatchObject({ code: 0 });
  await press(page, "Take over anyway");
  await sees(page, "This page has taken over from the daemon.");
  await sees(page.getByRole("log"), "The fern is called Gustav.");
  await checkLooks(page, "taken-over");

  const byLink = await (await openProfile()).openTab((await home.run(["link"])).stdout.trim());
  await sees(byLink, "You can chat here, but the daemon takes no DMs");
  await checkLooks(byLink, "daemon-stands-by");

  await page.reload();
  await unlock(page);
  await press(page, "Hand back");
  await byLink.locator(".banners .notice").waitFor({ state: "detached" });
  await sees(page, "running elsewhere (daemon)");
  expect(await home.run(["ask", "Still there?"])).toMatchObject({ code: 0, stdout: "Noted.\n" });
});
