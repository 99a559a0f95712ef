import { DidactylError, memoryStorage } from "@didactyl/util";
import { expect, test } from "vitest";
import { learn, MINUTE_MS, move, payloads, restart, statuses, told, use } from "./skilled.ts";
import { HOUR_MS, world } from "./world.ts";

const NEW_YORK = { overrides: { timezone: "America/New_York" } };

async function scheduled(filter: string, start: string) {
  const w = world(["Report."], Date.parse(start));
  await w.start(NEW_YORK);
  const answer = await learn(w, "job", { trigger: "cron", filter });
  const fired = () => w.agent.firings().map(({ at }) => new Date(at).toISOString().slice(5, 16));
  return { w, answer, fired };
}

test("creating a schedule gives its next times with their zone, or says what is wrong", async () => {
  const { w, answer } = await scheduled("0 8 * * *", "2026-01-01T12:00Z");
  expect(answer).toContain("2026-01-03 08:00 (America/New_York)");
  expect(await learn(w, "far", { trigger: "cron", filter: "@daily", timezone: "Asia/Tokyo" })).toContain(
    "(Asia/Tokyo)",
  );
  for (const filter of ["0 8 * *", "61 * * * *", "0 0 30 2 *", "every morning"])
    expect(await use(w, "skill_create", { d: "bad", content: "x", trigger: "cron", filter })).toMatch(
      /Nothing was stored.*schedule/,
    );
});

test("a time that the spring change skips runs once that night", async () => {
  const { w, fired } = await scheduled("30 2 * * *", "2026-03-08T06:00Z");
  await w.clock.advance(25 * HOUR_MS);
  expect(fired()).toEqual(["03-08T07:30", "03-09T06:30"]);
  expect(told(w)).toEqual(["Report.", "Report."]);
  expect(w.agent.firings().filter(({ late }) => late)).toEqual([]);
});

test.each([false, true])(
  "a time that the autumn change repeats runs once (restart in that hour: %s)",
  async (restarts) => {
    const { w, fired } = await scheduled("30 1 * * *", "2026-11-01T05:00Z");
    await w.clock.advance(70 * MINUTE_MS);
    if (restarts) await restart(w, NEW_YORK);
    await w.clock.advance(25 * HOUR_MS);
    expect(fired()).toEqual(["11-01T05:30", "11-02T06:30"]);
  },
);

test("an hourly schedule keeps its pace through the repeated hour", async () => {
  const { w, fired } = await scheduled("0 * * * *", "2026-11-01T04:30Z");
  await w.clock.advance(3 * HOUR_MS);
  expect(fired()).toEqual(["11-01T05:00", "11-01T06:00", "11-01T07:00"]);
});

/** Starts on a clock whose time can jump while its timers stand still, as on a machine that sleeps. */
async function sleeper(filter: string) {
  const w = world(["Report."]);
  const awake = w.clock.now;
  let slept = 0;
  w.clock.now = () => awake() + slept;
  await w.start();
  await learn(w, "job", { trigger: "cron", filter });
  async function sleepUntil(time: string) {
    slept = Date.parse(time) - awake();
    await w.clock.advance(2 * MINUTE_MS);
  }
  return { w, sleepUntil };
}

test("after a three-day sleep it runs once, marked late, and then on time", async () => {
  const { w, sleepUntil } = await sleeper("0 8 * * *");
  await sleepUntil("2026-01-04T12:00Z");
  await sleepUntil("2026-01-05T07:59Z");
  expect(payloads(w)).toEqual([expect.stringMatching(/01-04 08:00.*late/), expect.stringMatching(/01-05 08:00.*Z\.$/)]);
  expect((await w.ask("/skills log")).text).toMatch(/job, cron \(late\), answered\n.*job, cron, answered/);
});

test("a date 400 days away fires then, and not before", async () => {
  // The next 29 February is in 2028.
  const { w, sleepUntil } = await sleeper("0 12 29 2 *");
  await sleepUntil("2027-01-25T12:00Z");
  await w.clock.advance(HOUR_MS);
  expect(Math.ceil(((w.agent.skills()[0]?.nextFiring ?? 0) - w.clock.now()) / (24 * HOUR_MS))).toBe(400);
  await sleepUntil("2028-02-29T11:56Z");
  expect(payloads(w)).toEqual([]);
  await w.clock.advance(3 * MINUTE_MS);
  expect(payloads(w)).toEqual([expect.stringMatching(/2028-02-29 12:00.*Z\.$/)]);
});

test("downtime is made up once", async () => {
  const { w } = await scheduled("0 * * * *", "2026-01-01T12:10Z");
  await restart(w, NEW_YORK, 5 * HOUR_MS);
  await restart(w, NEW_YORK);
  expect(w.agent.firings()).toMatchObject([{ late: true, status: "answered" }]);
});

test("a schedule never overlaps itself", async () => {
  const { w } = await scheduled("*/10 * * * * *", "2026-01-01T12:00:01Z");
  w.model.script = () => new Promise((resolve) => w.clock.after(25_000, () => resolve("Slow.")));
  await w.clock.advance(42_000);
  expect(statuses(w)).toEqual(["answered", "skipped", "waiting"]);
  expect(w.model.requests).toHaveLength(2);
});

test("a skill that keeps failing is paused with one notice, across a restart, until it is resumed", async () => {
  const w = world([new DidactylError("request_refused", "Not allowed.")]);
  await w.start();
  await learn(w, "job", { trigger: "cron", filter: "* * * * *", notify: "none" });
  await w.clock.advance(5 * MINUTE_MS);
  await restart(w);
  await w.clock.advance(2 * MINUTE_MS);
  expect(w.model.requests).toHaveLength(3);
  expect(told(w)).toEqual([expect.stringMatching(/paused.*Not allowed/s)]);
  w.model.script = ["Fine."];
  expect((await w.ask('/skills resume "Job"')).text).toBe("job is running.");
  await w.clock.advance(MINUTE_MS);
  expect(statuses(w).at(-1)).toBe("answered");
  expect(told(w)).toHaveLength(1);
});

test("a skill that a model's outage has paused tries less and less often, and resumes by itself", async () => {
  const w = world([new Error("The server is down.")]);
  await w.start();
  await learn(w, "job", { trigger: "cron", filter: "* * * * *", notify: "none" });
  await w.clock.advance(30 * MINUTE_MS);
  await restart(w);
  await w.clock.advance(25 * MINUTE_MS);
  expect(w.model.requests.length).toBeLessThan(12);
  expect(w.agent.skills()).toMatchObject([{ paused: true }]);
  w.model.script = ["Fine."];
  await w.clock.advance(17 * MINUTE_MS);
  expect([statuses(w).slice(-2), w.agent.skills()[0]?.paused]).toEqual([["answered", "answered"], false]);
  w.model.script = [new Error("Down again.")];
  await w.clock.advance(10 * MINUTE_MS);
  expect(told(w)).toEqual([expect.stringMatching(/paused.*resumes by itself.*server is down/s)]);
});

test.each([
  ["a viewer alone", false, 1],
  ["a viewer beside an active runtime", true, 0],
])("%s warns of a reminder or a schedule only if nothing will fire it", async (_, hasActive, count) => {
  const w = world();
  if (hasActive) await w.start({ role: "shared", storage: memoryStorage() });
  await w.start({ role: "viewer" });
  const results = [
    await use(w, "reminder_set", { when: "in 20 minutes", text: "Tea" }),
    await use(w, "skill_create", { d: "job", content: "Go.", trigger: "cron", filter: "@daily" }),
  ];
  expect(results.filter((text) => text.includes("will not fire"))).toHaveLength(2 * count);
});

test("a reminder crosses a clock change and a move, needs no model, and is gone once it has fired", async () => {
  const w = world([], Date.parse("2026-03-07T23:00-05:00"));
  await w.start(NEW_YORK);
  expect(await use(w, "reminder_set", { when: "tomorrow 4am", text: "Call {{mum}}" })).toContain(
    "03-08 04:00 (America/New_York)",
  );
  await move(w, NEW_YORK);
  await w.clock.advance(Date.parse("2026-03-08T07:59Z") - w.clock.now());
  expect(told(w)).toEqual([]);
  await w.clock.advance(2 * MINUTE_MS);
  expect(w.agent.skills()).toEqual([]);
  await move(w, NEW_YORK);
  expect(told(w)).toEqual(["Reminder: Call {{mum}}"]);
  expect(w.model.requests).toEqual([]);
});

test("a reminder that fell due while the agent was down says so", async () => {
  const w = world();
  await w.start();
  await use(w, "reminder_set", { when: "in 20 minutes", text: "Tea" });
  await restart(w, {}, HOUR_MS);
  expect(told(w)).toEqual([expect.stringMatching(/^Reminder: Tea.*late.*12:2\d \(UTC\)/s)]);
});

test("an interval keeps its pace through a restart and a change of the clocks", async () => {
  const { w, fired } = await scheduled("every 90 minutes", "2026-11-01T03:40Z");
  await w.clock.advance(100 * MINUTE_MS);
  await restart(w, NEW_YORK);
  await w.clock.advance(3 * HOUR_MS);
  expect(fired()).toEqual(["11-01T05:00", "11-01T06:30", "11-01T08:00"]);
});

test("cron that does not mean what it seems to is refused with the fix, but still fires if it is already there", async () => {
  const w = world(["Report."], Date.parse("2026-01-01T12:10Z"));
  const skill = { d: "odd", content: "Report.", trigger: "cron", filter: "*/45 * * * *" };
  await w.start({ ...NEW_YORK, skills: [skill] });
  expect(await use(w, "skill_create", { ...skill, d: "new" })).toMatch(/Nothing was stored.*every 45 minutes/);
  await w.clock.advance(HOUR_MS);
  expect(w.agent.firings().map(({ at }) => new Date(at).getUTCMinutes())).toEqual([45, 0]);
});
