// The ready-made skills, run by a model that does as their text says.
import { call, type Script } from "@didactyl/core/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, test } from "vitest";
import { MINUTE_MS, restart, told, use } from "./skilled.ts";
import { HOUR_MS, spy, type World, world } from "./world.ts";

const options = () => ({ tools: [nostrTools()], overrides: { timezone: "Asia/Tokyo" } });
const filters = (w: World) => w.agent.skills().flatMap(({ triggers }) => triggers.map(({ filter }) => filter));
const obedient: Script = ({ system, results: [result] }) => {
  const [, tool = "", input = ""] = /Call (\w+) once, with `(.*)`/.exec(system) ?? [];
  return result ? (/NEWS \w+/.exec(result)?.[0] ?? "NOTHING") : call(tool, input);
};

test("the digest and the summary come at the owner's hours, ask nothing, and are silent on an empty day", async () => {
  const w = world(obedient, Date.parse("2030-01-07T07:50+09:00"));
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  await friend.publish({ kind: 1, content: "NEWS ferry" });
  await w.person().publish({ kind: 1, content: "NEWS reply", tags: [["p", w.admin.pubkey]] });
  await w.start(options());
  expect(await w.say("/starters")).toEqual([expect.stringMatching(/\/digest.*\/alert.*\/replies/s)]);
  expect(await w.say("/Digest")).toEqual([expect.stringContaining("2030-01-07 08:00 (Asia/Tokyo)")]);
  expect(await w.say("/replies 8:05 am")).toEqual([expect.stringContaining("2030-01-07 08:05 (Asia/Tokyo)")]);
  expect(w.model.requests).toEqual([]);
  await w.clock.advance(20 * MINUTE_MS);
  await restart(w, options(), 24 * HOUR_MS);
  await w.clock.advance(MINUTE_MS);
  expect(told(w).slice(3)).toEqual(["NEWS ferry", "NEWS reply"]);
  expect(w.agent.firings().map(({ status }) => status)).toEqual(Array(4).fill("answered"));
});

test("adopting again makes no duplicate and keeps an edit, and off and on bring it back", async () => {
  const w = world();
  await w.start(options());
  expect(await w.say("/digest")).toEqual([expect.stringContaining("nobody whom you follow")]);
  await use(w, "skill_edit", { d: "morning-digest", content: "In verse." });
  expect(await w.say("/digest")).toEqual([expect.stringContaining("already on")]);
  await w.say("/digest at 7.30");
  expect(await w.say("/digest off")).toEqual([expect.stringContaining("is off")]);
  expect(w.agent.skills()).toMatchObject([{ adopted: false }]);
  await w.say("/digest on");
  expect(w.agent.skills()).toMatchObject([{ d: "morning-digest", adopted: true, content: "In verse." }]);
  expect(await w.say("/digest 25:00")).toEqual([expect.stringContaining("such as 7:30")]);
  expect(filters(w)).toEqual(["30 7 * * *"]);
  await w.say("/digest 12am");
  expect(filters(w)).toEqual(["0 0 * * *"]);
  await use(w, "skill_remove", { d: "morning-digest", delete: true });
  await w.say("/digest");
  expect([filters(w), w.agent.skills()[0]?.content]).toEqual([["0 8 * * *"], expect.stringContaining("nostr_feed")]);
});

test("the alert takes words one by one, and tells of a note once", async () => {
  const w = world(({ user }) => `Alert: ${JSON.parse(user).content}`);
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  await w.start(options());
  expect(await w.say("/alert")).toEqual([expect.stringContaining("Say which words")]);
  expect(await w.say("/alert Ecash, tea or “cash, please”")).toEqual([
    expect.stringContaining('Words: ecash, tea, "cash, please"'),
  ]);
  await w.say("/alert ecash, ferry");
  expect(await w.say("/alert off tea")).toEqual([expect.stringContaining('Words: ecash, "cash, please", ferry')]);
  expect(await w.say("/alert off rum")).toEqual([expect.stringContaining("I do not watch for rum")]);
  expect(await w.say("/alert a,b,c,d,e,f,g,h")).toEqual([expect.stringContaining("10 words at most")]);
  const before = told(w).length;
  for (const content of ["tea", "ecash on the ferry"]) await friend.publish({ kind: 1, content });
  await w.clock.advance(5000);
  expect(told(w).slice(before)).toEqual(["Alert: ecash on the ferry"]);
});

test("the model is told of them and can adopt one, and an app's own tool keeps its name", async () => {
  const w = world([call("tool_list", { group: "skills" }), call("skill_starter", { name: "replies" }), "Done."]);
  const alert = spy("alert");
  await w.start({ tools: [nostrTools(), alert] });
  expect([told(w), await w.say("replies")]).toEqual([[], ["Done."]]);
  expect(w.model.requests[0]?.messages[0]?.content).toContain("/digest, /alert, /replies");
  expect(w.agent.skills()).toMatchObject([{ d: "replies-and-zaps", adopted: true, private: true }]);
  await w.say("/alert {}");
  expect(alert.calls).toHaveLength(1);
});

test("an agent without the Nostr tools offers only the alert", async () => {
  const w = world();
  await w.start();
  expect((await w.ask("/starters")).text).not.toContain("/replies");
  expect((await w.ask("/digest")).text).toContain("needs the tool nostr_feed");
});
