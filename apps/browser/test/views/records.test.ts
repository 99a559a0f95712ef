import { testPerson } from "@didactyl/nostr/testing";
import { expect } from "vitest";
import { calling, press } from "../harness.ts";
import { card, eventually, fill, go, pressTwice, say, sees, testEverywhere } from "./agent.ts";
import { seesInPreview, submitAndType } from "./editing.ts";

const systemOf = (model) => model.requests.at(-1).messages[0].content;

testEverywhere("a skill is previewed, created, edited, switched off and deleted", async (openAgent) => {
  const { page, log, model } = await openAgent();
  const trigger = page.getByLabel("Trigger", { exact: true });
  await go(page, "Skills");
  await press(page, "New skill");
  await trigger.selectOption("cron");
  await fill(page, { Name: "digest", Instructions: "Sum up the day.", Schedule: "0 8 * *" });
  await seesInPreview(page, "Sum up the day.");
  await card(page, "What the model will see").getByRole("alert").waitFor();
  await press(page, "Save skill");
  await sees(page, "Nothing was stored");
  await fill(page, { Schedule: "0 8 * * *" });
  await press(page, "Save skill");
  await sees(page, "cron 0 8 * * *");

  await press(page, "Edit digest");
  await trigger.selectOption("");
  await sees(page, "With no trigger, the model sees this skill only where another includes it");
  await press(page, "Save skill");
  await sees(page.getByRole("listitem"), "Never used: it has no trigger");

  await press(page, "New skill");
  await fill(page, { Name: "digest", Instructions: "Speak like a pirate." });
  await press(page, "Save skill");
  await sees(page, "called digest already");
  await fill(page, { Name: "pirate" });
  await press(page, "Save skill");
  await sees(page, 'dm {"from":"admin"}');
  await go(page, "Chat");
  await sees(log, "Nothing said yet");
  await say(page, "Ahoy");
  await sees(log, "Hello.");
  expect(systemOf(model)).toContain("Speak like a pirate.");

  expect(systemOf(model)).not.toContain("Sum up the day.");

  await sees(page, "1 skill in force");
  await page.getByRole("switch", { name: "Adopt pirate", checked: true }).click();
  await sees(page, "0 skills in force");
  await go(page, "Skills");
  await press(page, "Edit pirate");
  await pressTwice(page, "Delete");
  await eventually(() => page.getByRole("button", { name: /^Edit / }).count()).toBe(1);
  await page.getByRole("button", { name: "Edit digest" }).waitFor();
});

testEverywhere("a skill's draft outlasts Back, and loses no edit that was made elsewhere", async (openAgent) => {
  const { page, admin, key, relay } = await openAgent();
  const elsewhere = (tool, input) => admin.send(key.pubkey, `/${tool} ${JSON.stringify({ d: "tone", ...input })}`);
  const watch = relay.url.replace(/^ws/, "http");
  const typed = (label) => page.getByLabel(label, { exact: true }).inputValue();
  await elsewhere("skill_create", { content: "Be brief.", trigger: "cron", filter: "@yearly", watch });
  await go(page, "Skills");
  await press(page, "Edit tone");
  await fill(page, { Instructions: "Be kind." });
  await page.goBack();
  await page.getByLabel("Instructions").waitFor({ state: "detached" });
  await go(page, "Skills");
  expect(await typed("Instructions")).toBe("Be kind.");

  await elsewhere("skill_edit", { content: "Be blunt.", description: "How to talk" });
  await sees(page, "changed elsewhere to:");
  await sees(page, "Be blunt.");
  await press(page, "Save skill");
  await sees(page, "Nothing was saved.");
  await press(page, "Keep mine");
  await page.getByText("Nothing was saved.").waitFor({ state: "detached" });
  await press(page, "Save skill");
  await press(page, "Edit tone");
  expect([await typed("Instructions"), await typed("Description")]).toEqual(["Be kind.", "How to talk"]);
  expect(await typed("Page to watch")).toBe(watch);
  await fill(page, { "Page to watch": "" });
  await press(page, "Save skill");
  await press(page, "Edit tone");
  expect(await typed("Page to watch")).toBe("");
});

testEverywhere("another's skill is adopted only as shown, and a missing tool is flagged", async (openAgent) => {
  const { page, relay } = await openAgent();
  const author = testPerson(relay);
  const tools = ["nostr_post", "nostr_query", "nostr_react", "nostr_profile_get", "imaginary_tool"];
  const tags = [...Object.entries({ d: "haiku", trigger: "cron", filter: "0 9 * * *" }), ["tools", ...tools]];
  await author.publish({ kind: 0, content: '{"name":"Poet"}' });
  const { created_at } = await author.publish({ kind: 31123, tags, content: "Post a <i>haiku</i>." });
  await go(page, "Skills");
  await fill(page, { "Words to look for": "haiku" });
  await press(page, "Search");
  await sees(page, "By “Poet” npub1");
  await press(page, "Review haiku");
  await sees(page, "Post a <i>haiku</i>.");
  await sees(page, tools.join(", "));

  await author.publish({ kind: 31123, tags, content: "Post a limerick.", created_at: created_at + 1 });
  await press(page, "Adopt this version");
  await sees(page, "has changed it");
  await sees(page, "No skills yet");
  await press(page, "Review haiku");
  await sees(page, "Post a limerick.");
  await press(page, "Adopt this version");
  await sees(page, "This runtime has no tool called imaginary_tool.");
  await sees(page.locator("summary"), "By “Poet” npub1");
});

testEverywhere("a ready-made skill is switched on with one press, and is then no longer offered", async (openAgent) => {
  const { page } = await openAgent();
  await go(page, "Skills");
  await press(page, "Switch on morning-digest");
  await page.getByRole("button", { name: "Edit morning-digest" }).waitFor();
  expect(await page.getByRole("button", { name: "Switch on morning-digest" }).count()).toBe(0);
  await press(page, "Alert me");
  await sees(page, "Say which words");
  await page.getByLabel("Alert words").fill("ecash, ferry");
  await press(page, "Alert me");
  await page.getByRole("button", { name: "Edit word-alert" }).waitFor();
});

testEverywhere("memory and tasks are shared with the agent, and stay out of the chat", async (openAgent) => {
  const { page, log, model } = await openAgent((last) =>
    last.role === "user" ? calling("task_manage", { action: "add", text: "Feed the cat" }) : { content: "Noted." },
  );
  const rows = () => page.locator(".page li .plain").allInnerTexts();
  await go(page, "Memory");
  const [fern, bins] = ["The fern is called <b>Fred</b>", "Bins go out on Tuesday"];
  await fill(page, { "New memory": fern });
  await submitAndType(page.getByLabel("New memory"), bins);
  await eventually(rows).toEqual([fern]);
  await press(page, "Remember");
  await eventually(rows).toContain(bins);
  await pressTwice(page, "Forget Bins");
  await eventually(rows).toEqual([fern]);
  await fill(page, { "Search memory": "bins" });
  await press(page, "Search");
  await sees(page, "Nothing matches");
  await fill(page, { "Search memory": "" });
  await eventually(rows).toEqual([fern]);

  await go(page, "Chat");
  await sees(log, "Nothing said yet");
  await say(page, "Note a task");
  await sees(log, "Noted.");
  expect(systemOf(model)).toContain("Fred");
  expect(systemOf(model)).not.toContain("Bins");

  await go(page, "Tasks");
  await fill(page, { "New task": "x".repeat(1001) });
  await press(page, "Add");
  await sees(page, "That is too long. Keep it to 1000 characters.");
  await fill(page, { "New task": "Water Fred" });
  await submitAndType(page.getByLabel("New task"), "Repot him");
  await page.getByRole("checkbox", { name: "Water Fred" }).click();
  await page.getByRole("checkbox", { name: "Water Fred", checked: true }).waitFor();
  await press(page, "Edit Feed the cat");
  await fill(page, { Task: "Feed the" });
  await submitAndType(page.getByLabel("Task", { exact: true }), "Feed the dog");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await pressTwice(page, "Remove Water Fred");
  await eventually(rows).toEqual(["Feed the dog"]);

  await go(page, "Usage");
  await eventually(() => page.getByRole("cell").nth(1).innerText()).toBe("2");
  await go(page, "Tasks");
  expect(await page.getByLabel("New task").inputValue()).toBe("Repot him");
});
