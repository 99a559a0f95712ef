import { afterEach, expect, test, vi } from "vitest";
import { seeded, simulatedWorld } from "./simulation-world.ts";

const MESSAGES = 1000;
const SEEDS = (process.env.SIMULATION_SEEDS ?? "1").split(",").map(Number);

const repeatsIn = (texts) => texts.filter((text, index) => texts.indexOf(text) !== index);

afterEach(() => vi.restoreAllMocks());

test.each(SEEDS)(
  "through crashes and bad relays, each message is answered once and no action is repeated (seed %i)",
  { timeout: 300_000 },
  async (seed) => {
    // The agent's own chances too: back-off, keys, nonces and the dates of gift wraps.
    const chance = seeded(`agent ${seed}`);
    vi.spyOn(Math, "random").mockImplementation(chance);
    vi.spyOn(crypto, "getRandomValues").mockImplementation((array) => {
      for (let at = 0; at < array.length; at++) array[at] = chance() * 256 ** array.BYTES_PER_ELEMENT;
      return array;
    });
    const world = simulatedWorld(seed);
    const { clock, random, pick, admin, relays, rings, crashes } = world;
    await clock.advance(5000);

    const sent = [];
    for (let index = 0; index < MESSAGES; index++) {
      if (random() < 0.08) world.armCrash(pick(["write", "write", "write", "frame", "frame", "ring"]));
      if (random() < 0.03) world.outage();
      const text = `${pick(["chat", "chat", "post", "ring"])} ${index}`;
      const protocol = pick(["nip04", "nip17"]);
      sent.push({ text, protocol, id: (await world.send(text, protocol)).id });
      await clock.advance(random() < 0.3 ? 0 : random() * 4000);
    }
    world.disarm();
    // Past the slowest retry, so that a late repeat would show.
    await clock.advance(15 * 60_000);

    const answersTo = ({ id }) => admin.inbox.filter(({ replyTo }) => replyTo === id);
    expect(
      sent.filter((message) => answersTo(message).length === 0),
      "lost",
    ).toEqual([]);
    expect(
      sent.filter((message) => answersTo(message).length > 1),
      "answered twice",
    ).toEqual([]);
    expect(
      admin.inbox.filter(({ replyTo }) => !sent.some(({ id }) => id === replyTo)),
      "unprompted",
    ).toEqual([]);

    const notes = new Map(relays.flatMap((relay) => relay.find({ kinds: [1] })).map((note) => [note.id, note.content]));
    // A post that all three relays refuse for good is reported as not sent, and must then stay unsent.
    const wasRefused = (message) => answersTo(message)[0].text === `re: ${message.text} (refused)`;
    const posts = sent.filter((each) => each.text.startsWith("post") && !wasRefused(each)).map(({ text }) => text);
    expect([...notes.values()].sort(), "posts").toEqual(posts.sort());
    expect(repeatsIn(rings), "rung twice").toEqual([]);

    for (const message of sent.filter((each) => !wasRefused(each))) {
      const [{ text, protocol }] = answersTo(message);
      expect(protocol).toBe(message.protocol);
      // A ring that a crash cut off may not have happened, and then the model must have been told so.
      const isRing = message.text.startsWith("ring");
      if (isRing && text === `re: ${message.text} (unsure)`) continue;
      expect(text).toBe(`re: ${message.text}`);
      if (isRing) expect(rings).toContain(message.text);
    }
    expect(world.agent().status()).toMatchObject({ runs: 0, unsent: 0 });
    expect(Math.min(...Object.values(crashes)), "crashes of each kind").toBeGreaterThan(0);
    await Promise.all([world.agent().stop(), clock.advance(10_000)]);
  },
);
