// What a release stored must open whole. When a check fails, migrate the data: the recordings never change.
import { join } from "node:path";
import { createAgent, keySigner, relayPool } from "@didactyl/agent";
import { systemClock } from "@didactyl/nostr";
import { memoryRelays } from "@didactyl/nostr/testing";
import { matchFilter } from "nostr-tools/filter";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeHome } from "../home.ts";
import { eventsOf, formatsIn, textsOf, unpackHome } from "./fixture.ts";
import { askRelay, openStage, until } from "./stage.ts";
import { admin, contact, LLM, RELAY, REOPENED, stranger, typed } from "./story.ts";
import { expectThread } from "./thread.ts";

const FOLLOWS_AND_DMS = [3, 4, 1059];

describe.each(formatsIn(import.meta.dirname))("format %s", async (format) => {
  const fixture = join(import.meta.dirname, format);
  const events = eventsOf(fixture);
  const texts = textsOf(fixture);
  const { nsec, words } = JSON.parse(texts["key.json"]);
  const signer = keySigner(nsec);
  const pubkey = await signer.getPublicKey();

  async function open(held) {
    const stage = await openStage(REOPENED);
    for (const event of held) stage.relay.put(event);
    const say = (text, from) => stage.say(pubkey, text, from);
    /** The request that a message leads to. */
    const asked = (text, from) => say(text, from).then(() => stage.model.requests.at(-1));
    return { ...stage, say, asked, home: makeHome() };
  }

  /** Checks all that both a home and its relays hold. It ends in a new thread. */
  async function expectPortableState({ say, asked, model }) {
    expectThread(await asked("Hello again"));
    expect(await say("Save that again"), "the thread is still foreign").toContain("/approve");
    await say("no");

    await say("/new");
    const prompt = JSON.stringify((await asked("Hello")).messages);
    for (const text of ["You are Ottoline", "Frédéric 🌿"]) expect(prompt).toContain(text);
    expect(prompt, "a foreign memory").not.toContain("likes otters");
    expect(await say(typed("memory_recall"))).toContain("A stranger likes otters");
    expect(await say(typed("task_list"))).toMatch(/Water the fern.*Book the train/s);
    expect(await say(typed("nostr_note_load", { d: "recipe" }))).toMatch(/Two eggs.+and some flour/s);

    const skills = await say("/skills");
    expect(skills).toMatch(/digest.*cron 0 8 \* \* \*.*2026-03-04 08:00/);
    expect(skills).toMatch(/haiku.*cron 0 9 1 1 \*/);
    expect(skills).toMatch(/reminder-.*2026-03-10 10:00/);
    expect(skills).toMatch(/doorbell.*webhook/);
    expect(skills).not.toMatch(/not adopted|paused/);
    expect(await say(typed("skill_list", { d: "digest" }))).toContain("Write the morning digest.");
    expect(await say(typed("skill_list", { d: /reminder-\w+/.exec(skills)[0] }))).toContain("Call the dentist");
    expect(await say(typed("skill_list", { d: "manners" }))).toContain("Say please.");
    expect(await say(typed("skill_list", { d: "haiku" }))).toContain("Write a haiku.");
    await say("/skills undo haiku");
    expect(await say(typed("skill_list", { d: "haiku" }))).toContain("Write a limerick.");

    expect(await say("/model")).toContain("quick: spare/small");
    expect(await say("/timezone")).toContain("Europe/Berlin");
    expect(await say("/usage")).toMatch(/123,456 tokens.*21 sats/);
    model.refused = "model.test";
    expect(await asked("Anyone there?")).toMatchObject({
      hostname: "spare.test",
      authorization: "Bearer sk-throwaway-spare",
      model: "large",
    });
    model.refused = "";
  }

  test("the home opens whole, and its waiting run is approved and has its effect once", async () => {
    // The relay has lost all that the agent signed, so only the home knows its records and what it has answered.
    const opened = await open(
      events.filter((event) => event.pubkey !== pubkey && FOLLOWS_AND_DMS.includes(event.kind)),
    );
    const { home, relay, model, say, asked, env } = opened;
    const toAdmin = (among = relay.find()) =>
      Promise.all(
        among
          .filter((event) => matchFilter({ kinds: [4], authors: [pubkey], "#p": [admin.pubkey] }, event))
          .map(({ content }) => signer.nip04.decrypt(admin.pubkey, content)),
      );
    const posts = () => relay.find({ kinds: [1], authors: [pubkey] }).map(({ content }) => content);
    const [, code] = /\/approve (\w+)/.exec((await toAdmin(events)).find((text) => text.includes("Thanks, all")));

    unpackHome(fixture, home.folder);
    const daemon = await home.start(env());
    await until(async () => expect(await toAdmin(), "the unsent report").toContain("Someone rang."));
    expect(await say("/status")).toMatch(new RegExp(`nostr_post.*${code}`));
    const usage = await say("/usage");
    expect(usage).toMatch(/2026-03-02.*\b40 in.*\b20 out.*\b4 requests/);
    expect(usage).toMatch(/2026-03-03.*\b120 in.*\b60 out.*\b12 requests/);
    expect(await toAdmin(), "no old message is answered again").toHaveLength(3);
    expect(model.requests, "nothing runs or fires again").toEqual([]);
    expect(posts()).toEqual([]);

    expect(await say(`/approve ${code}`)).toBe("It is posted.");
    expect(await say(`/approve ${code}`)).toContain("No open question");
    await until(() => expect(posts()).toEqual(["Thanks, all"]));

    expect(await say("/skills log")).toMatch(/digest, cron \(late\), answered.*doorbell, webhook, answered/s);
    await expectPortableState(opened);
    expect(JSON.stringify((await asked("Who am I?", contact)).messages)).toContain("My name is Carol");
    await say("/new");
    expect(await say("Open otters.txt"), "the file is still foreign").toContain("/approve");
    expect(JSON.stringify(model.requests.at(-1).messages)).toContain("Otters hold hands.");
    await say("no");

    const { port } = daemon.ready;
    const [, , kept] = await askRelay(port, ["REQ", "all", { kinds: [1] }]);
    expect(kept).toMatchObject({ content: "Kept by the embedded relay" });
    const headers = { authorization: `Bearer ${texts.token.trim()}` };
    const rung = await fetch(`http://127.0.0.1:${port}/api/trigger/doorbell`, {
      method: "POST",
      headers,
      body: "Ding",
    });
    expect(rung.status).toBe(202);

    await daemon.stop();
    expect(daemon.events().filter(({ event, tool }) => event === "result" && tool === "nostr_post")).toHaveLength(1);
    const restarted = await home.run(["ask", "/status"], env());
    expect(restarted).toMatchObject({ code: 0, stdout: expect.stringContaining("second") });
    expect(restarted.stdout).not.toContain("nostr_post");
    expect(posts()).toEqual(["Thanks, all"]);
  });

  test("the seed phrase and the relay's events restore an empty home", async () => {
    // Someone else's skill is gone from the relay, so only its pin can supply it.
    const opened = await open(events.filter((event) => event.pubkey !== stranger.pubkey));
    const { home, env } = opened;
    expect(await home.run(["restore", "--relays", RELAY], env(), words)).toMatchObject({ code: 0 });
    await home.start(env());
    await expectPortableState(opened);
  });

  test("an embedded agent reads every field of the relay's events", async () => {
    const network = memoryRelays();
    const relay = network.add(RELAY);
    for (const event of events) relay.put(event);
    const transport = relayPool([RELAY], { WebSocket: network.WebSocket });
    const agent = createAgent({ signer, transport, role: "viewer", clock: clockFrom(REOPENED) });
    onTestFinished(() => agent.stop());
    await agent.start();

    expect(agent.settings()).toMatchObject({
      admin: { pubkey: admin.pubkey },
      llm: { ...LLM, model: "second" },
      security: { wot: "chat", stranger_reply: "Not today." },
      budget: { daily_tokens: 123_456, daily_sats: 21 },
      timezone: "Europe/Berlin",
    });
    expect(Object.fromEntries(agent.skills().map((skill) => [skill.d, skill]))).toMatchObject({
      digest: { private: true, description: "A secret digest", tools: ["task_list"] },
      haiku: { private: false },
      manners: { author: stranger.pubkey, adopted: true },
    });
    await until(() =>
      expect(agent.history()).toMatchObject([
        { kind: "summary", answer: "Earlier, we chose Lisbon.", labels: ["private"] },
        { kind: "message", text: "Lisbon it is", answer: "Noted." },
        { kind: "notice", answer: "Your digest: all is quiet.", labels: [] },
        { text: "Plan the trip", calls: [{ tool: "tool_list" }, { tool: "task_manage" }], labels: ["private"] },
        { text: "Read the notes", labels: expect.arrayContaining(["private", "foreign"]) },
        { text: "Save what you read", answer: "Saved." },
      ]),
    );
  });
});

function clockFrom(date) {
  const shiftMs = date - Date.now();
  return { ...systemClock, now: () => Date.now() + shiftMs };
}
