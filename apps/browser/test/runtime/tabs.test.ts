import { expect, it } from "vitest";
import { makeHome } from "../../../daemon/test/home.ts";
import { calling } from "../harness.ts";
import { bareWorld, eventually, texts } from "./bare.ts";

it("runs the agent in one tab, which the others show and drive, and promotes one of them when it closes", async () => {
  const { admin, key, model, open, ready } = await bareWorld();
  const first = await ready();
  const [second, third] = [await open(), await open()];
  expect(await Promise.all([first, second, third].map((tab) => tab.runsHere()))).toEqual([true, false, false]);

  expect((await second.ask("one")).text).toBe("Re: one");
  expect(await second.history()).toMatchObject([{ text: "one", answer: "Re: one" }]);
  await expect(third.configure({ timezone: "Mars/Olympus" })).rejects.toThrow(/timezone/);
  await admin.send(key.pubkey, "two");
  await eventually(async () => expect(await third.heard("outcome")).toMatchObject([{}, { text: "Re: two" }]));
  await eventually(() => expect(texts(admin)).toEqual(["Re: two"]));

  await first.page.close();
  await eventually(async () => expect(await second.runsHere()).toBe(true));
  expect((await second.status()).role).toBe("active");
  expect((await third.ask("three")).text).toBe("Re: three");
  expect(await third.runsHere()).toBe(false);
  expect(model.requests).toHaveLength(3);
});

it("answers a message whose tab closes, in the next tab and in a third, without repeating the post", async () => {
  let hangs = true;
  const { key, relay, model, open, ready } = await bareWorld(({ role }) => {
    if (role !== "tool") return calling("nostr_post", { kind: 1, content: "Once." });
    return hangs ? new Promise(() => {}) : { content: "Posted." };
  });
  const first = await ready();
  const [second, third] = [await open(), await open()];
  const asked = second.ask("post");
  await eventually(() => expect(model.requests).toHaveLength(2));
  const queued = third.ask("/skills");
  await eventually(async () => expect((await first.status()).runs).toBe(2));
  hangs = false;
  await first.page.close();
  expect(await Promise.all([asked, queued])).toMatchObject([{ text: "Posted." }, { status: "answered" }]);
  expect(await second.history()).toMatchObject([{ text: "post", answer: "Posted." }]);
  expect(relay.find({ kinds: [1], authors: [key.pubkey] })).toHaveLength(1);
});

it("fires a schedule although the page's own timers stand still", async () => {
  const { admin, ready } = await bareWorld(() => ({ content: "Tick." }));
  const tab = await ready();
  await tab.page.evaluate(() => {
    window.setTimeout = () => 0;
  });
  const skill = { d: "tick", content: "Say tick.", trigger: "cron", filter: "*/5 * * * * *" };
  expect(await tab.call("skill_create", skill)).toMatchObject({ success: true });
  await eventually(() => expect(texts(admin).join()).toContain("Tick."));
  expect((await tab.firings())[0]).toMatchObject({ trigger: "cron", status: "answered" });
});

it("stands by for a live daemon, shares its memory, takes over, and reruns nothing that the daemon answered", async () => {
  const { admin, key, relay, model, setUp, open } = await bareWorld();
  const home = makeHome({ ...setUp, relays: [relay.url], lookup_relays: [] });
  const daemon = await home.start({ DIDACTYL_NSEC: key.nsec });
  async function answerTo(text) {
    const { id } = await admin.send(key.pubkey, text);
    return eventually(() => admin.inbox.find(({ replyTo }) => replyTo === id).text);
  }
  await answerTo('/memory_save {"content": "The gate code is plum."}');

  const tab = await open();
  expect(await tab.status()).toMatchObject({ role: "standby", activeElsewhere: "daemon" });
  expect(JSON.stringify(await tab.call("memory_recall", { query: "gate" }))).toContain("plum");
  await tab.call("memory_save", { content: "The cat is called Fig." });
  expect(await answerTo('/memory_recall {"query": "cat"}')).toContain("Fig");

  await tab.page.close();
  expect(await answerTo("while closed")).toBe("Re: while closed");
  const reopened = await open();
  await reopened.takeOver();
  await reopened.hasRole("active");
  await eventually(() => expect(JSON.stringify(daemon.events())).toMatch(/stand/i));
  expect(await answerTo("to the page")).toBe("Re: to the page");
  expect(await reopened.heard("outcome")).toMatchObject([{ text: "Re: to the page" }]);
  expect(model.requests).toHaveLength(2);
  expect(admin.inbox).toHaveLength(4);
}, 60_000);
