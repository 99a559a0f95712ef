import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { API_KEY, openProfile, press, serveRelay, signIn } from "../harness.ts";
import { storedText } from "../stored.ts";
import { card, eventually, fill, fillFirstRun, go, openAgent, openNewAgent, pressTwice, say, sees } from "./agent.ts";

test("the first run names what is wrong, tests each part, and ends in a working agent", async () => {
  let answer = 401;
  const opened = await openNewAgent({ reply: () => answer });
  const { page, admin, key, allow, site } = opened;
  allow(/status of 401/, /WebSocket connection/);
  await press(page, "Test and start");
  await sees(page, "OpenAI needs an API key.");

  await fillFirstRun(opened);
  await fill(page, { "Admin’s npub": npubEncode(key.pubkey) });
  await press(page, "Test and start");
  await sees(page, "the agent’s own npub");
  await admin.publish({ kind: 0, content: '{"name":"Keeper"}' });
  await fill(page, { "Admin’s npub": ` nostr:${npubEncode(admin.pubkey)} ` });
  await press(page, "Look up");
  await sees(page, "named “Keeper”");

  await fill(page, { "Another relay": site.url });
  await press(page, "Test and add");
  await sees(page, "did not answer");

  await press(page, "Test and start");
  await sees(page.getByRole("alert"), /401|refused|rejected/);
  expect(await page.locator("body").innerText()).not.toContain(API_KEY);
  answer = { content: "At your service." };
  await press(page, "Test and start");
  await sees(page, "Listening · 1/1 relays");
  await say(page, "Hello");
  await sees(page, "At your service.");
});

test("settings reach a second browser through the relays, which stands by until it takes over", async () => {
  const { page, relay, key, site } = await openAgent();
  await go(page, "Usage");
  await sees(page, "The budget is 2,000,000 tokens a day.");
  await go(page, "Settings");
  await fill(page, { "Tokens a day": "1.5" });
  await press(card(page, "Budget"), "Save");
  await sees(page, "give a whole number");
  await fill(page, { "Tokens a day": "50,000", "Time zone": "europe/berlin", "Model name": "larger" });
  await page.getByLabel("People whom the admin follows").selectOption("chat");
  for (const name of ["Budget", "Contacts", "Model"]) {
    await press(card(page, name), "Save");
    await sees(card(page, name), "Saved.");
  }
  await page.getByText("Add a provider").click();
  await fill(page, { "Its name": "spare", "Its address": site.url });
  await press(page, "Add provider");
  await page.getByRole("button", { name: "Remove spare" }).waitFor();

  const extra = await serveRelay();
  await fill(page, { "Another relay": extra.url });
  await press(page, "Test and add");
  await sees(page, "2/2 relays");
  await pressTwice(page, `Drop ${extra.url}`);
  await sees(page, "1/1 relays");

  const second = await (await openProfile()).openTab(`${site.url}#/settings`);
  await signIn(second, { nsec: key.nsec, relays: [relay] });
  const shown = {
    "Tokens a day": "50000",
    "Time zone": "Europe/Berlin",
    "Model name": "larger",
    "People whom": "chat",
  };
  for (const [label, value] of Object.entries(shown))
    await eventually(() => second.getByLabel(label).inputValue()).toBe(value);
  await sees(second, "One is stored.");
  await sees(second, "spare");

  await sees(second, "Not listening");
  await press(second, "Take over");
  await sees(second, /^Listening/);
  await sees(page, "running elsewhere");

  await pressTwice(second, "Sign out");
  await second.getByRole("button", { name: /Create a new agent/ }).waitFor();
  expect(await storedText(second)).toBe("[]");
});
