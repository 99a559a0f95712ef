import { afterEach, expect, test, vi } from "vitest";
import { seeded, simulatedWorld } from "./simulation-world.ts";

const SEEDS = (process.env.SIMULATION_SEEDS ?? "1").split(",").map(Number);

const repeatsIn = (texts) => texts.filter((text, index) => texts.indexOf(text) !== index);

afterEach(() => vi.restoreAllMocks());

const SCENARIOS = [
  {
    name: "crashes and bad relays",
    world: { machines: 1, longestRestartMs: 20_000 },
    messages: 1000,
    longestGapMs: 4000,
    chances: { outage: 0.03 },
  },
  {
    name: "write limits, wrong clocks, sleep, full disks and a second runtime",
    world: {
      machines: 2,
      longestRestartMs: 120_000,
      limits: { writeLimit: { perMinute: 6, banAfter: 10 }, dateLimit: { future: 900 } },
      outages: [{ down: true }, { silent: true }, { refuse: "rate-limited: slow down" }],
    },
    messages: 300,
    longestGapMs: 150_000,
    chances: { outage: 0.03, sleep: 0.06, fillDisk: 0.05, setClockWrong: 0.06 },
  },
];
const CUT_OFF = /^I had begun to act on this/;

test.each(SCENARIOS.flatMap((scenario) => SEEDS.map((seed) => ({ ...scenario, seed }))))(
  "through $name, each message is answered once and no action is repeated (seed $seed)",
  { timeout: 300_000 },
  async ({ seed, messages, longestGapMs, chances, ...scenario }) => {
    // The agent's own chances too: back-off, keys, nonces and the dates of gift wraps.
    const chance = seeded(`agent ${seed}`);
    vi.spyOn(Math, "random").mockImplementation(chance);
    vi.spyOn(crypto, "getRandomValues").mockImplementation((array) => {
      for (let at = 0; at < array.length; at++) array[at] = chance() * 256 ** array.BYTES_PER_ELEMENT;
      return array;
    });
    const world = simulatedWorld(seed, scenario.world);
    const { clock, random, pick, admin, relays, rings, crashes } = world;
    await clock.advance(5000);

    const sent = [];
    for (let index = 0; index < messages; index++) {
      if (random() < 0.08) world.armCrash(pick(["write", "write", "write", "frame", "frame", "ring"]));
      for (const [fault, chance] of Object.entries(chances)) if (random() < chance) world[fault]();
      const text = `${pick(["chat", "chat", "post", "ring"])} ${index}`;
      const protocol = pick(["nip04", "nip17"]);
      sent.push({ text, protocol, id: (await world.send(text, protocol)).id });
      await clock.advance(random() < 0.3 ? 0 : random() * longestGapMs);
    }
    world.disarm();
    // Past the slowest retry, so that a late repeat would show, and past the full walk that follows a reconnect.
    await clock.advance(6.5 * 3_600_000);
    // A relay that has refused often is written to slowly for a long while.
    for (let hours = 0; hours < 24 && world.agents().some((agent) => agent.status().unsent > 0); hours++)
      await clock.advance(3_600_000);

    // The answer of a steered run names its last message first, and has a line for each.
    const answers = admin.inbox.flatMap(({ tags, text, protocol }) => {
      const [last, ...earlier] = tags.flatMap(([name, id]) => (name === "e" ? id : []));
      const lines = text.split("\n");
      if (last && !CUT_OFF.test(text)) expect(lines).toHaveLength(earlier.length + 1);
      const partFor = (id, at) => ({ id, text: lines[at] ?? text, protocol, isLast: id === last });
      return last ? [...earlier, last].map(partFor) : [];
    });
    const answersTo = (message) => answers.filter(({ id }) => id === message.id);
    expect(answers.filter(({ isLast }) => !isLast).length, "steered").toBeGreaterThan(messages / 30);
    expect(
      sent.filter((message) => answersTo(message).length === 0),
      "lost",
    ).toEqual([]);
    expect(
      sent.filter((message) => answersTo(message).length > 1),
      "answered twice",
    ).toEqual([]);
    const progress = admin.inbox.filter(({ tags }) => tags.flat().includes("progress"));
    expect(progress.length, "progress messages").toBeGreaterThan(0);
    expect(
      admin.inbox.filter(
        ({ replyTo, tags }) => !sent.some(({ id }) => id === replyTo) && !tags.flat().includes("progress"),
      ),
      "unprompted",
    ).toEqual([]);

    const notes = new Map(relays.flatMap((relay) => relay.find({ kinds: [1] })).map((note) => [note.id, note.content]));
    // A post that all three relays refuse for good is reported as not sent, and must then stay unsent.
    const wasRefused = (message) => answersTo(message)[0].text === `re: ${message.text} (refused)`;
    // A run that another runtime had begun is reported, and may or may not have acted.
    const wasCutOff = (message) => scenario.world.machines > 1 && CUT_OFF.test(answersTo(message)[0].text);
    const isPosted = (each) => !wasRefused(each) && (!wasCutOff(each) || [...notes.values()].includes(each.text));
    const posts = sent.filter((each) => each.text.startsWith("post") && isPosted(each)).map(({ text }) => text);
    expect([...notes.values()].sort(), "posts").toEqual(posts.sort());
    expect(repeatsIn(rings), "rung twice").toEqual([]);

    for (const message of sent.filter((each) => !wasRefused(each) && !wasCutOff(each))) {
      const [{ text, protocol, isLast }] = answersTo(message);
      if (isLast) expect(protocol).toBe(message.protocol);
      // A ring that a crash cut off may not have happened, and then the model must have been told so.
      const isRing = message.text.startsWith("ring");
      if (isRing && text === `re: ${message.text} (unsure)`) continue;
      expect(text).toBe(`re: ${message.text}`);
      if (isRing) expect(rings).toContain(message.text);
    }
    const active = world.agents().filter((agent) => agent.status().role === "active");
    expect(active.map((agent) => agent.status())).toMatchObject([{ runs: 0, unsent: 0 }]);
    expect(
      relays.map(({ writes }) => writes.bans),
      "bans",
    ).toEqual([0, 0, 0]);
    expect(Math.min(...Object.values(crashes)), "crashes of each kind").toBeGreaterThan(0);
    await Promise.all([...world.agents().map((agent) => agent.stop()), clock.advance(10_000)]);
  },
);
