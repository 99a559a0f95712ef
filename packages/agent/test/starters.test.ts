// The ready-made skills, run by a model that does as their text says.
import { nostrTools } from "@didactyl/tools-nostr";
import { expect, test } from "vitest";
import { told } from "./skilled.ts";
import { world } from "./world.ts";

const options = () => ({ tools: [nostrTools()], overrides: { timezone: "Asia/Tokyo" } });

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

test("an agent without the Nostr tools offers only the alert", async () => {
  const w = world();
  await w.start();
  expect((await w.ask("/starters")).text).not.toContain("/replies");
  expect((await w.ask("/digest")).text).toContain("needs the tool nostr_feed");
});
