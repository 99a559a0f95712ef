import { testPerson } from "@didactyl/nostr/testing";
import { expect, test, vi } from "vitest";
import { calling, press } from "../harness.ts";
import { checkLooks } from "../looks.ts";
import { card, fill, go, openAgent, say, sees, testEverywhere } from "./agent.ts";
import { seesInPreview } from "./editing.ts";

// axe goes over every view at least twice.
vi.setConfig({ testTimeout: 240_000 });

const ANSWER = `One person replied to your post about the relay:

- **A question**: does it survive a restart?
- It does. The journal records each step, so \`nostr_post\` never runs twice.

| Correspondent | Published | Reactions | Summary | Recommendation |
| --- | --- | --- | --- | --- |
| Stranger | Yesterday | Seventeen | Wondering about restarts | Answer tomorrow |

Shall I answer them?`;

testEverywhere("axe finds nothing in any view, in either theme, and each fits a phone", async (openAgent) => {
  const { page, relay, admin, key, place } = await openAgent(({ role, content }) => {
    if (role === "tool") return { content: ANSWER };
    if (content.includes("Any replies")) return calling("nostr_query", { filter: { kinds: [1] } });
    if (!content.includes("Please do")) return { content: "Nothing to add." };
    return calling("nostr_post", { kind: 1, content: "Does it survive a restart? Yes, it goes on." });
  });
  const look = (name) => checkLooks(page, `${place}-${name}`);
  await sees(page, "Nothing said yet");
  await look("empty");

  for (const [d, kind, when] of [
    ["morning-digest", "cron", { Schedule: "0 8 * * *" }],
    ["watch-notes", "nostr-subscription", { Filter: '{"kinds":[1]}' }],
  ]) {
    await go(page, "Skills");
    await press(page, "New skill");
    await page.getByLabel("Trigger", { exact: true }).selectOption(kind);
    await fill(page, { Name: d, Instructions: "Sum up what is new.", ...when, Tools: "nostr_query" });
    await seesInPreview(page, "Sum up what is new.");
    if (kind === "cron") await look("editor");
    await press(page, "Save skill");
    await page.getByRole("switch", { name: d }).waitFor();
  }
  const stranger = testPerson(relay);
  const tags = Object.entries({ d: "haiku", description: "A poem a day", tools: "nostr_post" });
  await stranger.publish({ kind: 31123, tags, content: "Post a haiku." });
  await press(page, "Search");
  await press(page, "Review haiku");
  await sees(page, "Post a haiku.");
  await look("skills");

  await go(page, "Chat");
  await stranger.publish({ kind: 1, content: "Does it survive a restart?" });
  await admin.send(key.pubkey, "Any replies today?");
  await sees(page, "Shall I answer them?");
  await say(page, "Please do");
  await card(page, "Approval for nostr_post").waitFor();
  await look("chat");
  await go(page, "Agent");
  await press(page, "QR code of the agent’s npub");
  await page.getByRole("img", { name: "QR code" }).waitFor();
  await look("agent");

  for (const [view, label, text] of [
    ["Memory", "New memory", "Prefers short answers, and no emoji."],
    ["Tasks", "New task", "Write up the relay notes"],
  ]) {
    await go(page, view);
    await fill(page, { [label]: text });
    await page.keyboard.press("Enter");
    await sees(page.getByRole("listitem"), text);
    await press(page, /^(Forget|Remove)/);
    await sees(page, /^Really/);
    await look(view.toLowerCase());
  }
  for (const view of ["Wallet", "Usage", "Settings"]) {
    await go(page, view);
    await page.getByRole("heading", { name: view, exact: true }).waitFor();
    await look(view.toLowerCase());
  }
});

test("the keyboard alone switches the theme, writes two lines and opens a view", async () => {
  const { page, log } = await openAgent();
  async function tabTo(target) {
    for (let left = 40; !(await target.evaluate((each) => each === document.activeElement)); left--) {
      expect(left).toBeGreaterThan(0);
      await page.keyboard.press("Tab");
    }
  }
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await tabTo(page.getByRole("button", { name: "Switch to the dark theme" }));
  await page.keyboard.press("Space");
  await expect.poll(paper).not.toBe(light);

  await tabTo(page.getByLabel("Message", { exact: true }));
  for (const key of ["a", "Shift+Enter", "b", "Enter"]) await page.keyboard.press(key);
  await sees(log, "Hello.");
  expect(await log.locator(".own > div").innerText()).toBe("a\nb");

  await tabTo(page.getByRole("link", { name: "Tasks" }));
  await page.keyboard.press("Enter");
  await page.locator("h1:focus", { hasText: "Tasks" }).waitFor();
  await page.reload();
  await page.getByRole("button", { name: "Switch to the light theme" }).waitFor();
});
