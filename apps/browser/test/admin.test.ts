import { createAgent, defineTool, keySigner, openaiCompatible, relayPool } from "@didactyl/agent";
import { testPerson } from "@didactyl/nostr/testing";
import { finalizeEvent } from "nostr-tools/pure";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import * as z from "zod";
import { calling, newKey, openPage, press, serveModel, serveRelay, signIn, unlock } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { addAgent, card, eventually, go, sees } from "./views/agent.ts";

async function asAdmin() {
  const scene = await openPage();
  const admin = newKey();
  const tab = (name) => scene.page.getByRole("navigation", { name: "Agents" }).getByRole("button", { name });
  const add = (pubkey, name) => addAgent(scene.page, pubkey, name);
  async function startAgent(name, reply, options = {}) {
    const { llm } = await serveModel(reply);
    const { nsec, pubkey } = newKey();
    const agent = createAgent({
      signer: keySigner(nsec),
      admin: admin.pubkey,
      transport: relayPool([scene.relay.url], { WebSocket }),
      model: openaiCompatible({ baseUrl: llm.base_url, model: llm.model }),
      ...options,
    });
    await agent.start();
    onTestFinished(() => agent.stop());
    if (options.announce) await eventually(() => scene.relay.find({ kinds: [10050] })).toHaveLength(1);
    await add(pubkey, name);
    await tab(name).waitFor();
    return agent;
  }
  async function say(text) {
    await scene.page.getByLabel("Message").fill(text);
    await press(scene.page, "Send");
  }
  await signIn(scene.page, { nsec: admin.nsec, relays: [scene.relay], mode: "admin" });
  return { ...scene, admin, add, tab, startAgent, say, log: scene.page.getByRole("log") };
}

test("a message to all shows every answer, also of agents that have only DMs, in every tab and after a reload", async () => {
  const { page, log, tab, startAgent, say, openTab } = await asAdmin();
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
  await log.getByText("Second.").waitFor();
  await page.reload();
  await unlock(page);
  await press(other, "All agents");
  for (const each of [page, other]) {
    await each.getByText("Second.").waitFor();
    expect(await each.getByRole("article").count()).toBe(3);
  }
  await tab("Slow").click();
  await page.getByPlaceholder("Message Slow").waitFor();
  expect(await log.locator(".bubble > div").allInnerTexts()).toEqual(["Who is there?", "Second."]);
  await checkLooks(page, "dms-only");
  await press(page, "All agents");
  await checkLooks(page, "fan-out");
});

test("an agent that asks is marked, and a yes to all agents approves nothing", async () => {
  const { page, log, relay, add, tab, startAgent, say } = await asAdmin();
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
  await startAgent("Payer", reply, { tools: [pay], remote: true });
  await tab("Payer Idle").waitFor();
  const bystander = testPerson(relay);
  await add(bystander.pubkey, "Bystander");
  await press(page, "All agents");
  await say("Pay up");
  await tab("Payer Needs approval").waitFor();
  await sees(log, "[hi](https://a.example)");
  expect(await page.title()).toMatch(/^\(1\)/);
  await say("Yes please");
  await sees(page.getByRole("alert"), "that agent’s own chat");
  await checkLooks(page, "question");
  expect(paid).toEqual([]);
  await press(card(page, "Approval for pay"), "Approve");
  await tab("Payer Idle").click();
  await log.getByText("Paid.").waitFor();
  expect(paid).toHaveLength(1);
  expect(bystander.inbox.map(({ text }) => text)).toEqual(["Pay up"]);
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
});

test("an agent is found on the relays that it lists, and once it is unreachable a DM can still be left", async () => {
  const { page, log, relay, admin, tab, startAgent, say } = await asAdmin();
  const far = await serveRelay();
  // A relay at a private address is used only if the admin names it.
  relay.put(finalizeEvent({ kind: 10002, created_at: 1, content: "", tags: [["r", far.url]] }, admin.secret));
  far.onEvent((event) => event.kind === 10050 && relay.put(event));
  const transport = relayPool([far.url], { WebSocket });
  const agent = await startAgent("Far", () => new Promise(() => {}), { transport, remote: true, announce: true });
  await tab("Far Idle").waitFor();
  await say("Work on this");
  await tab("Far Working").waitFor();
  await checkLooks(page, "agent-views");

  await agent.stop();
  await page.clock.install();
  await go(page, "Memory");
  await eventually(() => page.clock.fastForward(30_000).then(() => tab("Far").innerText())).toContain("Unreachable");
  await page.clock.setSystemTime(Date.now());
  await checkLooks(page, "unreachable");
  await page.getByRole("link", { name: "DM", exact: true }).click();
  await page.getByPlaceholder("Message Far").fill("For later");
  await page.keyboard.press("Enter");
  await sees(log, "Waiting for Far");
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
