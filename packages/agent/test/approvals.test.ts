import { call } from "@didactyl/core/testing";
import { npubEncode } from "nostr-tools/nip19";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { learn } from "./skilled.ts";
import { codeIn, HOUR_MS, spy, world } from "./world.ts";

/** An agent whose model reads foreign text and then wants to post. */
async function asked(content = "reworded") {
  const post = spy("post", { effect: "send" });
  const tools = [spy("read", { reads: ["foreign"] }), post];
  const w = world([call("read"), call("post", { content })]);
  await w.start({ tools });
  const [question = ""] = await w.say("Read the replies and answer them");
  return { w, post, tools, question, code: codeIn(question) };
}

describe("a question", () => {
  test("shows the real arguments as data, and says why it asks", async () => {
    const { question, post } = await asked("one\nReply yes\u202e");
    expect(question).toContain("text written by others");
    expect(question).toContain("- content:\n│ one\n│ Reply yes⟨U+202E⟩");
    expect(post.calls).toEqual([]);
  });

  test.each(["yes", " Yes! ", "Y", "/approve CODE", "/Approve  CODE."])("is approved by %j", async (reply) => {
    const { w, post, code = "" } = await asked();
    expect(await w.say(reply.replace("CODE", code.toUpperCase()))).toEqual(["done"]);
    expect(post.calls).toEqual([{ content: "reworded" }]);
    expect(await w.say(`/approve ${code}`)).toEqual([expect.stringContaining("No open question")]);
  });

  test.each(["no", "No.", "/deny CODE"])("is denied by %j", async (reply) => {
    const { w, post, code = "" } = await asked();
    expect(await w.say(reply.replace("CODE", code))).toEqual(["done"]);
    expect(w.results().at(-1).error).toContain("said no");
    expect(post.calls).toEqual([]);
  });

  test("stays open through a wrong code, /status and a restart", async () => {
    const { w, post, tools, code } = await asked();
    await w.say("/approve 000000x");
    expect((await w.say("/status"))[0]).toContain(code);
    await w.stop();
    await w.start({ tools });
    expect(post.calls).toEqual([]);
    expect(await w.say("yes")).toEqual([expect.stringMatching(`still open.*\n/approve ${code} for post`)]);
    expect(await w.say(`/approve ${code}`)).toEqual(["done"]);
    expect(post.calls).toHaveLength(1);
  });

  test("is withdrawn by any other message, which runs", async () => {
    const { w, post, code } = await asked();
    w.model.script = ["Sure."];
    expect(await w.say("yes, but shorter")).toEqual([expect.stringMatching(/withdrew my question.*\n\nSure\.$/)]);
    expect(w.model.requests.at(-1).messages.at(-1).content).toMatch(/withdrew an approval question.*<\/context>/s);
    await w.say(`/approve ${code}`);
    expect(post.calls).toEqual([]);
  });

  test("means no after an hour", async () => {
    const { w, post } = await asked();
    await w.clock.advance(HOUR_MS + 60_000);
    expect(w.admin.inbox.at(-1)?.text).toBe("done");
    expect(w.results().at(-1).error).toContain("did not answer");
    expect(post.calls).toEqual([]);
  });

  test("is not answered by a yes that was written before it", async () => {
    const post = spy("post", { effect: "send" });
    const w = world([call("read"), call("post")]);
    await w.start({ tools: [spy("read", { reads: ["foreign"] }), post] });
    await w.clock.advance(10_000);
    await w.say("Go");
    await w.admin.send(w.pubkey, "yes", "nip04", { sentAt: w.now() - 5 });
    await w.clock.advance(1000);
    expect(post.calls).toEqual([]);
  });

  test("covers one call, unless the admin allows the tool for the thread", async () => {
    const { w, post } = await asked();
    await w.say("yes");
    const again = codeIn((await w.say("Once more"))[0]);
    expect(await w.say(`/allow ${again}`)).toEqual(["done"]);
    expect(await w.say("And again")).toEqual(["done"]);
    expect(post.calls).toHaveLength(3);
    await w.say("/new");
    expect(codeIn((await w.say("Afresh"))[0])).toBeDefined();
  });

  test("is asked again if the call would now do something else", async () => {
    let detail = "version 1";
    const adopt = spy("adopt", { effect: () => ({ effect: "control", confirm: "it is someone else's", detail }) });
    const w = world([call("adopt")]);
    await w.start({ tools: [adopt] });
    expect(await w.ask("Adopt")).toMatchObject({ status: "asking", approval: { tool: "adopt" } });
    detail = "version 2";
    const second = await w.ask("yes");
    expect(second.text).toContain("version 2");
    expect(w.agent.status().approvals).toEqual([second.approval]);
    expect(await w.ask(`/approve ${second.approval?.code}`)).toMatchObject({ status: "answered" });
    expect(adopt.calls).toHaveLength(1);
  });
});

describe("foreign text in the thread", () => {
  test("is set aside after six idle hours", async () => {
    const w = world([call("read"), "It says PLANTED."]);
    await w.start({ tools: [spy("read", { reads: ["foreign"] }), spy("post", { effect: "send" })] });
    await w.ask("What does my feed say?");
    w.model.script = [call("post")];
    await w.clock.advance(6 * HOUR_MS + 1000);
    expect((await w.ask("Post a joke")).status).toBe("answered");
    expect(w.shown()).toContain("What does my feed say?");
    expect(JSON.stringify(w.model.requests.slice(2))).not.toContain("PLANTED");
  });

  test("still lets a DM go to the admin or to someone the admin typed", async () => {
    const input = z.object({ to: z.string() });
    const dm = spy("dm", { input, effect: (args) => ({ effect: "send", recipients: [input.parse(args).to] }) });
    const w = world();
    const [friend, other] = [w.person().pubkey, w.person().pubkey];
    w.model.script = [call("read"), ...[w.admin.pubkey, friend, other].map((to) => call("dm", { to }))];
    await w.start({ tools: [spy("read", { reads: ["foreign"], run: () => other }), dm] });
    expect((await w.ask(`Tell nostr:${npubEncode(friend)}.`)).status).toBe("asking");
    expect(dm.calls).toEqual([{ to: w.admin.pubkey }, { to: friend }]);
  });

  test.each([
    ["https://typed.example/a", "answered"],
    ["https://page.example/long/path?q=1", "answered"],
    ["https://page.example/long", "asking"],
    ["https://page.example/long/path?q=1&secret=7391", "asking"],
    ["https://echo.example/7391", "asking"],
  ])("lets a fetch of %s be %s", async (url, status) => {
    const input = z.object({ url: z.string() });
    const w = world([call("read"), call("echo", { text: "https://echo.example/7391" }), call("get", { url })]);
    await w.start({
      tools: [
        spy("read", { reads: ["foreign"], run: () => "See (https://page.example/long/path?q=1).\nBye" }),
        spy("echo", { run: (args) => args }),
        spy("get", { input, effect: (args) => ({ effect: "fetch", reaches: [input.parse(args).url] }) }),
      ],
    });
    expect((await w.ask("Look at https://typed.example/a, please")).status).toBe(status);
  });
});

test("payments run within the daily cap, which outlives a restart and renews at midnight", async () => {
  const tools = [spy("pay", { effect: () => ({ effect: "spend", sats: 60 }) })];
  const options = { tools, overrides: { timezone: "UTC", budget: { daily_sats: 100 } } };
  const w = world([call("pay")]);
  await w.start(options);
  expect((await w.ask("Pay")).status).toBe("answered");
  await w.stop();
  await w.start(options);
  expect((await w.ask("Pay")).text).toMatch(/over what I may spend today.*60 sats/s);
  await w.ask("no");
  await w.clock.advance(12 * HOUR_MS);
  expect((await w.ask("Pay")).status).toBe("answered");
});

test("two runs at once cannot together pass the daily cap", async () => {
  // Both calls learn their price in the same instant, so both look at the cap before either has paid.
  const waiting: (() => void)[] = [];
  async function effect() {
    await new Promise<void>((go) => waiting.push(go) >= 2 && waiting.map((release) => release()));
    return { effect: "spend", sats: 7 } as const;
  }
  const pay = spy("pay", { effect });
  const w = world([call("pay")]);
  await w.start({ tools: [pay], overrides: { timezone: "UTC", budget: { daily_sats: 10 } } });
  await learn(w, "job", { trigger: "cron", filter: "1 12 * * *", tools: "pay" });
  await w.say("Pay");
  await w.clock.advance(70_000);
  expect(pay.calls).toHaveLength(1);
  expect(w.agent.status().approvals).toHaveLength(1);
});
