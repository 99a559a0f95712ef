import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { newKey, openPage, press, signIn, unlock } from "./harness.ts";
import { eventually, say } from "./views/agent.ts";

/** The admin's chat with an agent that has only DMs. */
async function openChat() {
  const scene = await openPage();
  const { page, relay } = scene;
  const [admin, agent] = [newKey(), testPerson(relay)];
  await signIn(page, { nsec: admin.nsec, relays: [relay], mode: "admin" });
  await press(page, "Manage");
  await page.getByLabel("The agent's npub").fill(npubEncode(agent.pubkey));
  await page.getByLabel("Name").fill("Ada");
  await press(page, /^Add$/);
  await page.getByPlaceholder("Message Ada").waitFor();
  const log = page.getByRole("log");
  const texts = () => log.locator(".bubble > div").allInnerTexts();
  return { ...scene, admin, agent, log, texts };
}

test("a draft outlasts Manage, and a message whose OK is lost is sent again as the same event, also after a reload", async () => {
  const { page, relay, agent, texts } = await openChat();
  const wraps = () => relay.find({ kinds: [1059], "#p": [agent.pubkey] }).map(({ id }) => id);
  const stop = relay.onEvent(({ kind }) => {
    if (kind !== 1059) return;
    stop();
    relay.faults.refuse = "error: try later";
    relay.dropConnections();
  });
  await page.getByLabel("Message").fill("Post it");
  await press(page, "Manage");
  await press(page, /^Ada/);
  await page.getByLabel("Message").press("Enter");
  await eventually(wraps).toHaveLength(1);
  const stored = wraps();
  await page.waitForEvent("websocket");
  expect(await page.getByLabel("Message").inputValue()).toBe("");
  await say(page, "Post it");

  // Only sending it again can bring it back.
  await page.reload();
  relay.wipe();
  relay.faults.refuse = undefined;
  await unlock(page);
  await eventually(wraps).toEqual(stored);
  await eventually(texts).toEqual(["Post it"]);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("messages that came while the page was closed have their own time, and keep their order", async () => {
  const { page, site, admin, agent, log, texts } = await openChat();
  await page.goto("about:blank");
  const now = Math.floor(Date.now() / 1000);
  const dates = [now + 1, now + 2, now + 2, now + 2, now + 3];
  for (const [index, sentAt] of dates.entries()) await agent.send(admin.pubkey, `No. ${index}`, "nip17", { sentAt });
  await page.goto(site.url);
  await unlock(page);
  await eventually(texts).toHaveLength(5);
  const times = await log.locator("time").evaluateAll((all) => all.map(({ dateTime }) => Date.parse(dateTime)));
  expect(times.map((ms) => Math.floor(ms / 1000))).toEqual(dates);
  const order = await texts();
  await page.reload();
  await unlock(page);
  await eventually(texts).toEqual(order);
});
