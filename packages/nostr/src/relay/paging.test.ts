import fc from "fast-check";
import { expect, test } from "vitest";
import { collect, world } from "../../test/world.ts";

async function fill(person, times, kindOf = () => 1) {
  for (const [index, created_at] of times.entries()) {
    await person.publish({ kind: kindOf(index), created_at, content: `${created_at}/${index}` });
  }
}

test("catch-up finds everything under any cap that no single second reaches", async () => {
  const crowds = fc.array(fc.integer({ min: 0, max: 5 }), { maxLength: 25 });
  await fc.assert(
    fc.asyncProperty(crowds, fc.integer({ min: 6, max: 12 }), fc.nat(), async (counts, cap, seed) => {
      const { clock, pool, person } = world([{ cap, seed, duplicate: 0.2, reorder: 0.5 }]);
      const times = counts.flatMap((count, second) => Array(count).fill(second));
      await fill(person, times);
      const seen = collect(pool());
      await clock.advance(0);
      expect([seen.texts.size, seen.caughtUp]).toEqual([times.length, [true]]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("a second that holds more than a page is asked for whole", async () => {
  const { pool, person } = world();
  await fill(person, [50, ...Array(700).fill(100), 150]);
  expect((await pool().query([{ kinds: [1] }], { page: true })).events).toHaveLength(702);
});

test("a second that holds more than the relay's cap is asked for kind by kind", async () => {
  const { clock, pool, person } = world([{ cap: 10 }]);
  await fill(person, [50, ...Array(27).fill(100)], (index) => [1, 6, 7][index % 3]);
  const seen = collect(pool(), { kinds: [1, 6, 7] });
  await clock.advance(0);
  expect([seen.texts.size, seen.caughtUp]).toEqual([28, [true]]);
});

test("a second that cannot be paged is reported, and does not hide older events", async () => {
  const { clock, pool, person } = world([{ cap: 10 }]);
  await fill(person, [50, ...Array(30).fill(100)]);
  const seen = collect(pool());
  await clock.advance(0);
  expect([seen.texts.has("50/0"), seen.caughtUp]).toEqual([true, [false]]);
});

test("pages full of forgeries do not hide older events", async () => {
  const { clock, relay, pool, person, signer } = world([{ cap: 5 }]);
  await fill(person, [50]);
  for (let created_at = 100; created_at < 120; created_at++) {
    relay.put({
      ...(await signer.signEvent({ kind: 1, created_at, tags: [], content: "forged" })),
      sig: "0".repeat(128),
    });
  }
  const seen = collect(pool());
  await clock.advance(0);
  expect([...seen.texts]).toEqual(["50/0"]);
});

test("a paged query with a limit gives the newest, in whatever order the relay sends them", async () => {
  const { pool, person } = world([{ cap: 5, reorder: 1 }]);
  await fill(person, [...Array(20).keys()]);
  const { events } = await pool().query([{ kinds: [1], limit: 7 }], { page: true });
  expect(events.map(({ created_at }) => created_at)).toEqual([19, 18, 17, 16, 15, 14, 13]);
});

test("a flood that outruns its handler is left on the relay and paged in afterwards", async () => {
  const { clock, pool, person } = world();
  const handled = new Set();
  let interruptions = 0;
  pool().subscribe({
    filter: () => ({ kinds: [1] }),
    onEvent: ({ id }) => new Promise((resolve) => clock.after(100, () => resolve(void handled.add(id)))),
    onInterrupted: () => interruptions++,
  });
  await clock.advance(0);
  for (let index = 0; index < 50; index++) await person.publish({ kind: 1, content: `${index}`.padEnd(200_000) });
  await clock.advance(20_000);
  expect([handled.size, interruptions]).toEqual([50, 1]);
});

test("a backlog of slow events lets other tasks run", async () => {
  const { relay, newPool, person, signer, curve, clock } = world();
  await fill(person, [1, 2, 3, 4, 5, 6]);
  const { elapsed } = clock;
  const order = [];
  clock.elapsed = () => elapsed() + order.length * 30;
  const pool = newPool();
  pool.open({ signer, curve });
  pool.subscribe({
    filter: () => ({ kinds: [1] }),
    onEvent(_, source) {
      if (order.push(source.relay) === 1) clock.after(0, () => order.push("timer"));
    },
  });
  await clock.advance(0);
  expect(order.at(-1)).toBe(relay.url);
  expect(order).toContain("timer");
});
