import { once } from "node:events";
import { createServer } from "node:http";
import { testPerson } from "@didactyl/nostr/testing";
import { expect, onTestFinished, test } from "vitest";
import { calling, press, serveRelay, unlock } from "../harness.ts";
import { checkLooks } from "../looks.ts";
import { card, eventually, fill, go, openAgent, say, sees, testEverywhere } from "./agent.ts";

const readNotes = calling("nostr_query", { filter: { kinds: [1] } });

testEverywhere(
  "after foreign text a post waits for a button, which outlasts a reload and a new relay",
  async (openAgent) => {
    const { page, log, relay, key, admin, reload } = await openAgent((last) => {
      if (last.role === "user") return readNotes;
      if (last.content.includes('"events"')) return calling("nostr_post", { kind: 1, content: "**Thanks**, all" });
      return { content: last.content.includes("said no") ? "I left it." : "It is posted." };
    });
    const posts = () => relay.find({ kinds: [1], authors: [key.pubkey] });
    await testPerson(relay).publish({ kind: 1, content: "Nice bot" });
    const question = card(page, "Approval for nostr_post");

    await admin.send(key.pubkey, "Answer the replies");
    await sees(log, "Admin, by DM");
    expect((await question.locator("blockquote").innerText()).trim()).toBe("**Thanks**, all");
    expect(await question.innerText()).not.toMatch(/```|Reply yes/);
    await press(question, "Deny");
    await sees(log, "I left it.");
    expect(await log.innerText()).not.toContain("/deny");

    await say(page, "Try again");
    await question.waitFor();
    await reload();
    await question.waitFor();
    await sees(log, "Try again");
    await sees(log, /^Denied: May I/);
    expect(await log.locator(".badge").allInnerTexts()).toEqual(["done", "denied", "done", "waiting"]);
    await checkLooks(page, "approval");
    await page.setViewportSize({ width: 1280, height: 800 });
    expect(posts()).toEqual([]);
    await go(page, "Settings");
    await fill(page, { "Another relay": (await serveRelay()).url });
    await press(page, "Test and add");
    await sees(page, "2/2 relays");
    await go(page, "Chat");
    await press(question, "Approve");
    await sees(log, "It is posted.");
    await eventually(posts).toHaveLength(1);
    expect(await question.count()).toBe(0);
    await sees(log, /^Approved: May I/);
    expect(await log.locator(".own > div").allInnerTexts()).toEqual(["Answer the replies", "Try again"]);

    await log.getByText("nostr_query").last().click();
    await sees(log, "Nice bot");

    await say(page, "Once more");
    await press(question, "Allow for this thread");
    await eventually(() => log.getByText("It is posted.").count()).toBe(2);
    await say(page, "And again");
    await eventually(() => log.getByText("It is posted.").count()).toBe(3);
  },
  ["tab", "link", "relay"],
);

testEverywhere(
  "an unattended run asks by button too, and its report joins the conversation, as does a reminder",
  async (openAgent) => {
    const { page, log, relay, admin, key } = await openAgent((last) =>
      last.role === "user" ? calling("skill_create", { d: "learnt", content: "Be kind." }) : { content: "Learnt it." },
    );
    const skill = { d: "watch", content: "{{message}}", trigger: "nostr-subscription", tools: "skill_create" };
    await say(page, `/skill_create ${JSON.stringify({ ...skill, filter: { kinds: [1] } })}`);
    await sees(page, "1 skill in force, 1 trigger");
    await testPerson(relay).publish({ kind: 1, content: "Learn something" });
    await press(card(page, "Approval for skill_create"), "Approve");
    await sees(log, "Learnt it.");
    await sees(card(page, "Trigger log"), "answered");
    await page.getByRole("switch", { name: "Adopt learnt" }).waitFor();

    await say(page, '/reminder_set {"when": "in 3 seconds", "text": "Tea"}');
    await sees(log, "reminder_set");
    await admin.send(key.pubkey, "/status");
    await sees(log, "Runs in hand");
    await sees(log, /^Reminder: Tea/);
  },
);

testEverywhere("a double click answers one question, and does not pass “Really?”", async (openAgent) => {
  const { page, log, relay } = await openAgent((last) =>
    last.role === "user" ? calling("skill_create", { d: "learnt", content: "Be kind." }) : { content: "Dealt with." },
  );
  const skill = {
    content: "{{message}}",
    trigger: "nostr-subscription",
    tools: "skill_create",
    filter: { kinds: [1] },
  };
  for (const d of ["one", "two"]) await say(page, `/skill_create ${JSON.stringify({ ...skill, d })}`);
  await sees(page, "2 skills in force, 2 triggers");
  await testPerson(relay).publish({ kind: 1, content: "Learn something" });
  const questions = card(page, "Approval for skill_create");
  await questions.nth(1).getByRole("button", { name: "Approve" }).click({ trial: true });
  // The second tap comes just as the other question has moved up.
  await log.evaluate(async (element) => {
    const buttons = () => element.querySelectorAll(".question .primary");
    buttons()[0].click();
    while (buttons().length > 1) await new Promise(requestAnimationFrame);
    buttons()[0].click();
  });
  await sees(log, "Dealt with.");
  await press(questions, "Deny");
  await eventually(() => log.locator(".settled b").allInnerTexts()).toEqual(["Approved:", "Denied:"]);

  await say(page, '/task_manage {"action": "add", "text": "Water Fred"}');
  await eventually(() => log.getByText("done", { exact: true }).count()).toBe(3);
  await go(page, "Tasks");
  await page.getByRole("button", { name: "Remove Water Fred" }).dblclick();
  await press(page, /^Really remove/);
  await page.getByRole("button", { name: "Edit Water Fred" }).waitFor({ state: "detached" });
});

test("a message shows at once and in sight, and one whose tab closed under it runs once", async () => {
  let release = (_reply: object): void => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const { page, openTab } = await openAgent(({ content }) =>
    content === "Slow" ? held : { content: "Line\n\n".repeat(60) },
  );
  const second = await openTab();
  await unlock(second);
  const log = second.getByRole("log");
  const box = second.getByLabel("Message", { exact: true });
  await say(second, "Go long");
  await eventually(() => log.getByText("Line", { exact: true }).count()).toBe(60);
  await log.evaluate((element) => element.scrollTo(0, 0));

  // The tab that runs the agent takes the message, and nothing that it says gets out.
  await page.evaluate(() => {
    BroadcastChannel.prototype.postMessage = () => {};
  });
  await say(second, "Slow");
  await sees(log, "Sending…");
  expect(await log.evaluate((each) => each.scrollHeight - each.scrollTop - each.clientHeight)).toBeLessThan(2);
  await page.getByRole("log").getByLabel("Working").waitFor();
  await page.close();
  await log.getByLabel("Working").waitFor();
  release({ content: "At last." });
  await sees(log, "At last.");
  expect(await box.inputValue()).toBe("");
  await say(second, "/status");
  await eventually(() => log.locator(".own > div").allInnerTexts()).toEqual(["Go long", "Slow", "/status"]);
});

test("a tool that needs a click waits for one", async () => {
  const { page, log } = await openAgent(
    (last) =>
      last.role === "user"
        ? calling("browser_clipboard", { action: "write", text: last.content })
        : { content: JSON.parse(last.content).success ? "Copied it." : "Left it." },
    { permissions: ["clipboard-read", "clipboard-write"] },
  );
  for (const [text, button, answer] of [
    ["first", "Go ahead", "Copied it."],
    ["second", "Decline", "Left it."],
  ]) {
    await say(page, text);
    await sees(log, `Copy to your clipboard: ${text}`);
    await press(page, button);
    await sees(log, answer);
  }
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("first");
});

testEverywhere("an answer shows while it is written, and Stop ends the request", async (openAgent) => {
  const { page, log, reload } = await openAgent();
  const open = [];
  const server = createServer((request, response) => {
    const cors = { "access-control-allow-origin": "*", "access-control-allow-headers": "*, authorization" };
    if (request.method !== "POST") return response.writeHead(204, cors).end();
    open.push(response.writeHead(200, { ...cors, "content-type": "text/event-stream" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const write = (content, finish_reason) =>
    open.at(-1).write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`);
  await go(page, "Settings");
  await fill(page, { Address: `127.0.0.1:${server.address().port}/v1` });
  await press(card(page, "Model"), "Save");
  await sees(page, "Saved.");
  await go(page, "Chat");

  await say(page, "Count");
  await eventually(() => open.length).toBe(1);
  expect(open[0].req.headers.authorization, "the old address's key").toBeUndefined();
  write("One, **two**");
  await sees(log.locator("strong"), "two");
  write(", three.", "stop");
  open[0].end("data: [DONE]\n\n");
  await sees(log, "One, two, three.");
  await page.getByRole("button", { name: "Stop" }).waitFor({ state: "detached" });

  await say(page, "Go on");
  await eventually(() => open.length).toBe(2);
  write("Four");
  await sees(log, "Four");
  const closed = once(open[1], "close");
  await press(page, "Stop");
  await closed;
  await sees(log, "Stopped before I had finished.");
  expect(await log.getByLabel("Working").count()).toBe(0);
  await sees(log, "Four");
  await reload();
  await sees(log, /Four\s+Stopped before/);
});

testEverywhere("Stop spares a job while an answer is under way, and the job's report shows", async (openAgent) => {
  let finish = () => {};
  const finished = new Promise((resolve) => (finish = resolve));
  const { page, log } = await openAgent(({ role, content }) => {
    if (role === "tool") return { content: "Started." };
    if (content === "Look into it") return calling("job_start", { task: "Count the herons." });
    return content === "Think" ? new Promise(() => {}) : finished.then(() => ({ content: "Seven herons." }));
  });
  await say(page, "Look into it");
  await sees(log, "Started.");
  await say(page, "Think");
  await log.getByLabel("Working").waitFor();
  await press(page, "Stop");
  await sees(log, "Stopped before I had finished.");
  finish();
  await sees(log, "Seven herons.");
});

test("markup in a note stays text, and an image loads only when asked for", async () => {
  const { page, log, relay, context, site } = await openAgent((last) =>
    last.role === "user" ? readNotes : { content: JSON.parse(last.content).events[0].content },
  );
  const requested = [];
  context.on("request", (request) => requested.push(request.url()));
  const html = [
    `<img src="${site.url}tag.png" onerror="document.title='ran'">`,
    "<script>document.title='ran'</script>",
    '<form><button autofocus style="position:fixed">Approve</button></form>',
  ];
  const markdown = [
    `![a cat](${site.url}icon-512.png)`,
    "[script](javascript:document.title='ran') [data](data:text/html,x) [own](#/settings) [bare](//127.0.0.1/x)",
    `**bold** and [fine](${site.url}fine)`,
  ];
  await testPerson(relay).publish({ kind: 1, content: [...html, ...markdown].join("\n\n") });
  await say(page, "<b>Quote</b> the note");
  await sees(log.locator("strong"), "bold");
  await log.getByText("nostr_query").click();

  for (const text of [...html, "<b>Quote</b>"]) expect(await log.innerText()).toContain(text);
  expect(await log.locator("img, script, form, [style]").count()).toBe(0);
  expect(await log.locator("button").allInnerTexts()).toEqual(["Show image"]);
  const links = await log.locator("a").evaluateAll((all) => all.map(({ href, rel, text }) => [href, rel, text]));
  expect(links).toEqual([
    [`${site.url}tag.png`, "noopener noreferrer", `${site.url}tag.png`],
    [`${site.url}icon-512.png`, "noopener noreferrer", `Image at ${new URL(site.url).host}: a cat`],
    [`${site.url}fine`, "noopener noreferrer", "fine"],
  ]);
  expect(requested.filter((url) => url.endsWith(".png") && !url.includes("icon-192"))).toEqual([]);
  expect(await page.title()).toBe("Chat · Didactyl");
  await press(log, "Show image");
  expect(await log.getByRole("img", { name: /a cat/ }).getAttribute("width")).toBe("512");
  await checkLooks(page, "image");
});
