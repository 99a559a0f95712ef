import { createAgent, defineTool, keySigner, openaiCompatible, relayPool } from "@didactyl/agent";
import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { finalizeEvent } from "nostr-tools/pure";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import * as z from "zod";
import { calling, newKey, openPage, press, serveModel, serveRelay, signIn, unlock } from "./harness.ts";
import { checkLooks } from "./looks.ts";

async function asAdmin() {
  const scene = await openPage();
  const admin = newKey();
  async function add(pubkey, name) {
    await press(scene.page, "Manage");
    await scene.page.getByLabel("The agent's npub").fill(npubEncode(pubkey));
    await scene.page.getByLabel("Name").fill(name);
    await press(scene.page, /^Add$/);
    await scene.page.getByPlaceholder(`Message ${name}`).waitFor();
  }
  async function startAgent(name, reply, tools = []) {
    const { llm } = await serveModel(reply);
    const { nsec, pubkey } = newKey();
    const agent = createAgent({
      signer: keySigner(nsec),
      admin: admin.pubkey,
      transport: relayPool([scene.relay.url], { WebSocket }),
      model: openaiCompatible({ baseUrl: llm.base_url, model: llm.model }),
      tools,
    });
    await agent.start();
    onTestFinished(() => agent.stop());
    await add(pubkey, name);
  }
  async function say(text) {
    await scene.page.getByLabel("Message").fill(text);
    await press(scene.page, "Send");
  }
  await signIn(scene.page, { nsec: admin.nsec, relays: [scene.relay], mode: "admin" });
  return { ...scene, admin, add, startAgent, say, log: scene.page.getByRole("log") };
}

test("a message to all shows the first answer and folds the later one, in every tab and after a reload", async () => {
  const { page, log, startAgent, say, openTab } = await asAdmin();
  let letSlowAnswer = null;
  const held = new Promise((resolve) => (letSlowAnswer = resolve));
  await startAgent("Slow", () => held.then(() => ({ content: "Second." })));
  await startAgent("Quick", () => ({ content: "First." }));
  const other = await openTab();
  await unlock(other);

  await press(page, "All agents");
  await page.getByText("each one acts on it").waitFor();
  await say("Who is there?");
  await log.getByText("First.").waitFor();
  await log.getByText("Waiting for Slow").waitFor();
  letSlowAnswer();
  await log.getByText("1 later answer").waitFor();
  await page.reload();
  await unlock(page);

  for (const tab of [page, other]) {
    await press(tab, "All agents");
    await tab.getByText("1 later answer").waitFor();
    expect(await tab.getByText("Second.").isVisible()).toBe(false);
    await tab.getByText("1 later answer").click();
    await tab.getByText("Second.").waitFor();
    expect(await tab.getByRole("article").count()).toBe(3);
  }
  await checkLooks(page, "fan-out");
});

test("a question comes with buttons, and its answer goes only to the agent that asked", async () => {
  const { page, log, relay, add, startAgent, say } = await asAdmin();
  const paid = [];
  const input = z.object({ note: z.string() });
  const pay = defineTool({
    name: "pay",
    description: "Pays.",
    effect: "spend",
    reads: [],
    input,
    run: ({ note }) => paid.push(note),
  });
  const reply = ({ role }) =>
    role === "tool" ? { content: "Paid." } : calling("pay", { note: "[hi](https://a.example)" });
  await startAgent("Payer", reply, [pay]);
  const bystander = testPerson(relay);
  await add(bystander.pubkey, "Bystander");
  await press(page, "All agents");
  await say("Pay up");
  await log.getByText("│ [hi](https://a.example)").waitFor();
  await checkLooks(page, "question");
  expect(paid).toEqual([]);
  await press(page, "Approve");
  await log.getByText("Paid.").waitFor();
  expect(paid).toHaveLength(1);
  expect(bystander.inbox.map(({ text }) => text)).toEqual(["Pay up"]);
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
});

test("answers arrive on the admin's own inbox relay and after an absence, and an unsent message is handed back", async () => {
  const { page, log, relay, admin, add, say, site } = await asAdmin();
  const inbox = await serveRelay();
  const agent = testPerson(inbox);
  await add(agent.pubkey, "Far");
  relay.put(finalizeEvent({ kind: 10050, created_at: 1, content: "", tags: [["relay", inbox.url]] }, admin.secret));
  await testPerson(inbox).send(admin.pubkey, "A stranger");
  await agent.send(admin.pubkey, "On your inbox");
  await log.getByText("On your inbox").waitFor();

  await page.goto("about:blank");
  await agent.send(admin.pubkey, "While you were away");
  await page.goto(site.url);
  await unlock(page);
  await log.getByText("While you were away").waitFor();

  relay.faults.refuse = "blocked: not today";
  await say("Lost?");
  await page.getByRole("alert").getByText("not today").waitFor();
  expect(await page.getByLabel("Message").inputValue()).toBe("Lost?");
  expect(await log.getByRole("article").count()).toBe(2);
});

test("the admin changes relays without signing out", async () => {
  const { page, add } = await asAdmin();
  const other = await serveRelay();
  await add(newKey().pubkey, "Ada");
  await press(page, "Manage");
  await page.getByLabel("Relays", { exact: true }).fill(other.url);
  await press(page, "Save and reload");
  await unlock(page);
  await press(page, "Manage");
  await page.getByText(`${other.url} is connected`).waitFor();
  await checkLooks(page, "manage");
});
