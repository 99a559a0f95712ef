import { testPerson } from "@didactyl/nostr/testing";
import { expect, test } from "vitest";
import { calling, press } from "../harness.ts";
import { card, eventually, fill, go, openAgent, pressTwice, say, sees } from "./agent.ts";

const systemOf = (model) => model.requests.at(-1).messages[0].content;

test("a skill is previewed, created, edited, switched off and deleted", async () => {
  const { page, log, model } = await openAgent();
  await go(page, "Skills");
  await press(page, "New skill");
  await press(page, "Add a trigger");
  await fill(page, { Name: "digest", Instructions: "Sum up the day.", Filter: "0 8 * *" });
  const preview = card(page, "What the model will see");
  await sees(preview, "Sum up the day.");
  await preview.getByRole("alert").waitFor();
  await press(page, "Save skill");
  await sees(page, "Nothing was stored");
  await fill(page, { Filter: "0 8 * * *" });
  await press(page, "Save skill");
  await sees(page, "cron 0 8 * * *");

  await press(page, "New skill");
  await fill(page, { Name: "digest", Instructions: "Another." });
  await press(page, "Save skill");
  await sees(page, "called digest already");
  await press(page, "Cancel");

  await press(page, "Edit digest");
  await page.getByLabel("Trigger", { exact: true }).selectOption("dm");
  await fill(page, { Instructions: "Speak like a pirate.", Filter: "admin" });
  await press(page, "Save skill");
  await sees(page, 'dm {"from":"admin"}');
  await go(page, "Chat");
  await sees(log, "Nothing said yet");
  await say(page, "Ahoy");
  await sees(log, "Hello.");
  expect(systemOf(model)).toContain("Speak like a pirate.");

  await page.getByRole("switch", { name: "Adopt digest", checked: true }).click();
  await sees(page, "0 skills in force");
  await go(page, "Skills");
  await press(page, "Edit digest");
  await pressTwice(page, "Delete");
  await sees(page, "No skills yet");
});

test("someone else's skill is adopted only as it was shown, and a missing tool is flagged", async () => {
  const { page, relay } = await openAgent();
  const author = testPerson(relay);
  const tags = Object.entries({
    d: "haiku",
    trigger: "cron",
    filter: "0 9 * * *",
    tools: "nostr_post,local_shell_exec",
  });
  const { created_at } = await author.publish({ kind: 31123, tags, content: "Post a <i>haiku</i>." });
  await go(page, "Skills");
  await fill(page, { "Words to look for": "haiku" });
  await press(page, "Search");
  await press(page, "Review haiku");
  await sees(page, "Post a <i>haiku</i>.");
  await sees(page, "nostr_post,local_shell_exec");

  await author.publish({ kind: 31123, tags, content: "Post a limerick.", created_at: created_at + 1 });
  await press(page, "Adopt this version");
  await sees(page, "has changed it");
  await sees(page, "No skills yet");
  await press(page, "Review haiku");
  await sees(page, "Post a limerick.");
  await press(page, "Adopt this version");
  await sees(page, "This runtime has no tool called local_shell_exec.");
});

test("memory and tasks are shared with the agent, and editing them stays out of the chat", async () => {
  const { page, log, model } = await openAgent((last) =>
    last.role === "user" ? calling("task_manage", { action: "add", text: "Feed the cat" }) : { content: "Noted." },
  );
  const rows = () => page.locator(".page li .plain").allInnerTexts();
  await go(page, "Memory");
  for (const fact of ["The fern is called <b>Fred</b>", "Bins go out on Tuesday"]) {
    await fill(page, { "New memory": fact });
    await press(page, "Remember");
    await eventually(rows).toContain(fact);
  }
  await pressTwice(page, "Forget Bins");
  await eventually(rows).toEqual(["The fern is called <b>Fred</b>"]);
  await fill(page, { "Search memory": "bins" });
  await press(page, "Search");
  await sees(page, "Nothing matches");

  await go(page, "Chat");
  await sees(log, "Nothing said yet");
  await say(page, "Note a task");
  await sees(log, "Noted.");
  expect(systemOf(model)).toContain("Fred");
  expect(systemOf(model)).not.toContain("Bins");

  await go(page, "Tasks");
  await fill(page, { "New task": "Water Fred" });
  await press(page, "Add");
  await page.getByRole("checkbox", { name: "Water Fred" }).click();
  await page.getByRole("checkbox", { name: "Water Fred", checked: true }).waitFor();
  await press(page, "Edit Feed the cat");
  await fill(page, { Task: "Feed the dog" });
  await press(page, "Save");
  await pressTwice(page, "Remove Water Fred");
  await eventually(rows).toEqual(["Feed the dog"]);

  await go(page, "Usage");
  await eventually(() => page.getByRole("cell").nth(1).innerText()).toBe("2");
});
