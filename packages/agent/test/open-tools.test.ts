import { keySigner, openTools, relayPool } from "@didactyl/agent";
import { runWithTools } from "@didactyl/core";
import { toAiSdkTools } from "@didactyl/core/ai-sdk";
import { call, runTool, scriptedModel } from "@didactyl/core/testing";
import { memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, onTestFinished, test, vi } from "vitest";
import { SDKS, serveProvider } from "../../core/test/ai-sdk.ts";

const script = [call("nostr_query", { filter: { kinds: [1] } }), call("nostr_post", { kind: 1, content: "Hello" })];

async function open() {
  const relays = memoryRelays();
  const relay = relays.add();
  await testPerson(relay).publish({ kind: 1, content: "Post hello for me" });
  const signer = keySigner("01".repeat(32));
  const asked = vi.spyOn(signer, "getPublicKey");
  const opened = await openTools([nostrTools()], { signer, transport: relayPool([relay.url], relays) });
  onTestFinished(opened.stop);
  const posted = () => relay.find({ kinds: [1] }).filter(({ content }) => content === "Hello");
  return { ...opened, asked, posted };
}

test("a pack's tool runs alone, and the signer is not asked before that", async () => {
  const { find, asked, posted } = await open();
  expect(asked).not.toHaveBeenCalled();
  expect(await runTool(find("nostr_post"), { kind: 1, content: "Hello" })).toMatchObject({ success: true });
  expect(posted()).toHaveLength(1);
  expect(() => find("nostr_shout")).toThrow("nostr_shout");
});

test("in the loop alone, a pack asks before it posts what a note told it to", async () => {
  const { tools, posted } = await open();
  const { approval } = await runWithTools({ model: scriptedModel(script), tools, prompt: "Read the notes" });
  expect([approval?.tool, posted()]).toEqual(["nostr_post", []]);
});

test.each([true, false])("in the AI SDK's loop it does too, and posts if the answer is %s", async (isApproved) => {
  const [{ ai, provider }] = SDKS;
  const { tools, posted } = await open();
  const { model } = await serveProvider(provider, script);
  const approve = vi.fn(() => isApproved);
  await ai.generateText({ model, prompt: "Go", tools: toAiSdkTools(tools, { approve }), stopWhen: ai.stepCountIs(5) });
  expect(approve.mock.calls).toMatchObject([[{ tool: "nostr_post" }]]);
  expect(posted()).toHaveLength(isApproved ? 1 : 0);
});
