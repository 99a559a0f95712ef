// Each file in examples/skills, imported and run by a model that does as the file says.
import { join } from "node:path";
import { call } from "@didactyl/core/testing";
import { httpFetchTool } from "@didactyl/tools-local";
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, it } from "vitest";
import { HOUR_MS, world } from "../../../packages/agent/test/world.ts";
import { readSkill } from "../src/skills/read.ts";
// The tool loads this on first use, which the fake clock would not wait for.
import "../../../packages/tools-local/src/page-text.ts";

const SEVEN_AM = Date.parse("2030-01-07T07:00:00Z");

async function learn(w, name, tools = []) {
  const { draft, notes } = readSkill(join(import.meta.dirname, `../../../examples/skills/${name}.md`));
  await w.start({ tools: [nostrTools(), ...tools] });
  const { success, error, warnings } = await w.settle(w.agent.call("skill_create", draft));
  expect({ success, error, warnings, notes }).toEqual({ success: true, notes: [] });
}
const told = (w) => w.admin.inbox.map(({ text }) => text);

it("personality shapes every conversation, and takes away no tool", async () => {
  const w = world(["Aye."]);
  await learn(w, "personality");
  expect(await w.say("Hello")).toEqual(["Aye."]);
  expect(w.shown()).toContain("navigator");
  expect(w.model.requests[0].tools.map(({ name }) => name)).toContain("nostr_post");
});

it("spell-checker takes only messages with its prefix, and has no tools", async () => {
  const w = world(["The cat."]);
  await learn(w, "spell-checker");
  expect(await w.say("Spell: teh cat")).toEqual(["The cat."]);
  expect(w.shown()).toMatch(/Spell checker.*Spell: teh cat/);
  expect(w.model.requests[0].tools).toEqual([]);
  await w.say("Hello");
  expect(w.shown()).not.toContain("Spell checker");
});

it("daily-digest tells the admin at eight what their follows wrote", async () => {
  const w = world(
    ({ system, results: [notes] }) => notes ?? call("nostr_query", /`(\{"filter".*\})`/.exec(system)[1]),
    SEVEN_AM,
  );
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  await friend.publish({ kind: 1, content: "The ferry is back" });
  await learn(w, "daily-digest");
  await w.clock.advance(HOUR_MS + 60_000);
  expect(told(w)).toEqual([expect.stringContaining("The ferry is back")]);
});

it("mention-responder answers a stranger without asking", async () => {
  const w = world(({ user, results }) =>
    results.length ? "Replied." : call("nostr_post", { kind: 1, reply_to: JSON.parse(user).id, content: "Hi!" }),
  );
  const replies = [];
  w.relay.onEvent((event) => event.kind === 1 && event.pubkey === w.pubkey && replies.push(event));
  await learn(w, "mention-responder");
  await w.clock.advance(1000);
  const note = await w.person().publish({ kind: 1, content: "Hello?", tags: [["p", w.pubkey]] });
  await w.clock.advance(10_000);
  expect(replies.map(({ content, tags }) => [content, tags.find(([name]) => name === "e")[1]])).toEqual([
    ["Hi!", note.id],
  ]);
  expect(told(w)).toEqual([]);
});

it("page-monitor reports the first look and a change, and is silent in between", async () => {
  const w = world(({ system, results }) => {
    const [page, notes, saved] = results.map((result) => JSON.parse(result));
    if (!page) return call("local_http_fetch", { url: /https:\S+/.exec(system)[0] });
    if (!notes) return call("nostr_note_load", { d: "page-monitor" });
    if (notes.content === page.text) return "NOTHING";
    return saved ? `Now: ${page.text}` : call("nostr_note_save", { d: "page-monitor", content: page.text });
  }, SEVEN_AM);
  const pages = ["Sold out", "Sold out", "In stock"];
  await learn(w, "page-monitor", [httpFetchTool(async () => new Response(pages.shift()))]);
  await w.clock.advance(18 * HOUR_MS);
  expect(pages).toEqual([]);
  expect(told(w)).toEqual(["Now: Sold out", "Now: In stock"]);
});
