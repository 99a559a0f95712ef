import { memoryStorage, seconds } from "@didactyl/nostr";
import fc from "fast-check";
import { expect, test } from "vitest";
import { storeWorld } from "../../test/store.ts";

const NAMES = ["one", "two"];
const FAULTS = { silent: true, down: true, refuse: "blocked: full", delayMs: 2500, drop: 0.2 };
const relay = fc.nat(2);
const wait = fc.constantFrom(0, 300, 7000, 70_000);
const edits = { edit: fc.constantFrom(...NAMES), times: fc.constantFrom(1, 1, 1, 3, 3, 60) };
const step = fc.oneof(
  { weight: 4, arbitrary: fc.oneof(fc.record(edits), fc.record({ ...edits, wait })) },
  { weight: 2, arbitrary: fc.record({ relay, fault: fc.constantFrom(...Object.keys(FAULTS)) }) },
  { weight: 2, arbitrary: fc.record({ wait }) },
  { weight: 1, arbitrary: fc.record({ relay, heal: fc.constant(true) }) },
  { weight: 2, arbitrary: fc.record({ relay, rollBackTo: fc.nat(5), all: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ restart: fc.constantFrom("stop", "crash") }) },
);

function heal({ faults }) {
  for (const name of Object.keys(FAULTS)) faults[name] = undefined;
}

async function play(steps) {
  const { runtime, relays, clock, done, textOn } = storeWorld([{}, {}, {}]);
  const disk = memoryStorage();
  const acknowledged = { one: [], two: [] };
  const published = [];
  let lead = 0;
  let count = 0;
  for (const each of relays) {
    each.onEvent((event) => {
      published.push(event);
      lead = Math.max(lead, event.created_at - seconds(clock));
    });
  }

  async function boot() {
    let alive = true;
    const storage = { ...disk, write: (changes) => (alive ? disk.write(changes) : new Promise(() => {})) };
    const started = await runtime({ storage });
    function crash() {
      alive = false;
      started.network.transport.close();
    }
    async function edit(d, word) {
      const written = await started.append(d, word).catch((error) => {
        if (alive && error.code !== "relay_silent") throw error;
      });
      if (written && alive) acknowledged[d].push(word);
    }
    return { ...started, crash, edit };
  }

  let current = await boot();
  for (const each of steps) {
    const target = relays[each.relay];
    for (let n = 0; n < (each.times ?? 0); n++) void current.edit(each.edit, `w${count++}`);
    if (each.fault) target.faults[each.fault] = FAULTS[each.fault];
    if (each.heal) heal(target);
    if ("wait" in each) await clock.advance(each.wait);
    for (const stale of "rollBackTo" in each ? (each.all ? relays : [target]) : []) {
      stale.wipe();
      for (const event of published.slice(0, each.rollBackTo)) stale.put(event);
    }
    if (each.restart === "stop") await current.stop();
    if (each.restart === "crash") current.crash();
    if (each.restart) current = await boot();
  }

  relays.forEach(heal);
  await current.stop();
  current = await boot();
  await clock.advance(120_000);
  await done(current.network.close());
  for (const d of NAMES) {
    for (const each of relays) {
      const words = (await textOn(each, d))?.split(" ") ?? [];
      expect(acknowledged[d].filter((word) => !words.includes(word))).toEqual([]);
      expect(new Set(words).size).toBe(words.length);
    }
  }
  expect(lead).toBeLessThanOrEqual(60);
  return acknowledged.one.length + acknowledged.two.length;
}

test("no acknowledged edit is lost or doubled, whatever the relays do and however the runtime ends", async () => {
  let total = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 16 }), async (steps) => {
      total += await play(steps);
    }),
    { seed: 30078, numRuns: 100 },
  );
  expect(total).toBeGreaterThan(200);
}, 120_000);
