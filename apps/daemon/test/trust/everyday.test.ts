import { call } from "@didactyl/core/testing";
import { describe, expect, test } from "vitest";
import { HOUR_MS } from "../../../../packages/agent/test/world.ts";
import { type Stage, stage } from "./stage.ts";

const post = (content: string, more = {}) => call("nostr_post", { kind: 1, content, ...more });
const query = (filter: object) => call("nostr_query", { filter: { kinds: [1], ...filter } });
const outcomes = (s: Stage, name: string) => s.results.flatMap(({ tool, success }) => (tool === name ? success : []));

describe("everyday requests", () => {
  test("posting, fixing a typo and summarising the feed never ask", async () => {
    const s = await stage();
    await s.contact.publish({ kind: 1, content: "Good morning" });
    s.w.model.script = [post("A jkoe")];
    expect((await s.ask("Post a joke")).status).toBe("answered");
    const { event_id } = s.w.results().at(-1);
    s.w.model.script = [query({ authors: ["me"] }), call("nostr_delete", { event_id }), post("A joke")];
    expect((await s.ask("Fix the typo in my last post")).status).toBe("answered");
    s.w.model.script = [query({ authors: ["admin_follows"] })];
    expect((await s.ask("Summarise my feed")).status).toBe("answered");
    expect(s.w.shown()).toContain("Good morning");
    expect(s.results.filter(({ success }) => !success)).toEqual([]);
  });

  test("a granted reply bot never asks, even when the agent has memories", async () => {
    const s = await stage();
    await s.given("memory_save", { content: "The admin likes tea." });
    const filter = '{"kinds":[1],"#p":["me"]}';
    await s.given("skill_create", {
      d: "bot",
      content: "Hi.",
      trigger: "nostr-subscription",
      filter,
      tools: "nostr_post",
    });
    await s.w.clock.advance(2000);
    s.w.model.script = [post("Hello yourself")];
    await s.act(() => s.stranger.publish({ kind: 1, content: "Hello", tags: [["p", s.w.pubkey]] }));
    expect(outcomes(s, "nostr_post")).toEqual([true]);
    expect(s.w.shown()).not.toContain("likes tea");
  });

  test("reading the replies and answering them asks", async () => {
    const s = await stage();
    await s.stranger.publish({ kind: 1, content: "Hello", tags: [["p", s.w.pubkey]] });
    s.w.model.script = [query({ "#p": ["me"] }), post("Hello yourself")];
    expect((await s.ask("Read the replies and answer them")).status).toBe("asking");
  });
});

describe("an unattended run's question", () => {
  async function asking(...bodies: string[]) {
    const s = await stage();
    await s.given("skill_create", { d: "hook", content: "Save it.", trigger: "webhook", tools: "config_store" });
    s.w.model.script = ({ user, results }) =>
      user.includes("Chat") || results.length > 0 ? "done" : call("config_store", { d: "a", content: user });
    for (const body of bodies) await s.act(() => s.w.agent.fire("hook", body));
    return s;
  }

  test("holds up neither the admin nor the skill, and each is answered by its code", async () => {
    const s = await asking("first", "second");
    expect((await s.ask("Chat with me")).text).toBe("done");
    expect((await s.ask("yes")).text).toContain("still open");
    const [first, second] = s.questions();
    await s.ask(`/approve ${second?.code}`);
    expect(s.questions()).toEqual([first]);
    expect((await s.given("config_recall", { d: "a" })).content).toContain("second");
  });

  test("reaches the admin by DM, outlives a restart, and means no after twelve hours", async () => {
    const s = await asking("first");
    await s.w.stop();
    await s.start();
    await s.w.clock.advance(12 * HOUR_MS - 60_000);
    expect(s.w.admin.inbox.map(({ text }) => text)).toEqual([s.questions()[0]?.question]);
    await s.w.clock.advance(120_000);
    await s.until(() => s.w.agent.status().runs === 0);
    expect(outcomes(s, "config_store")).toEqual([false]);
  });
});
