import fc from "fast-check";
import { expect, test } from "vitest";
import { loadCron } from "./cron.ts";
import { timeIn } from "./time.ts";

const ZONE = "Europe/Berlin";
/** Two days before the clocks go forward. */
const NOW = Date.parse("2026-03-27T10:00+01:00");

test.each([
  ["every 90 minutes", 5400],
  ["Every 1.5 hours", 5400],
  ["@every 1h30m", 5400],
  ["every 1 hour and 30 mins", 5400],
  ["every 45 seconds", 45],
  ["every hour", 3600],
  ["every 36 hours", 129_600],
])("%j has even gaps, whenever it is asked", async (text, seconds) => {
  const [one, restarted] = [await loadCron(text, ZONE), await loadCron(text, ZONE)];
  const first = one.next(NOW);
  fc.assert(
    fc.property(fc.nat(100_000), fc.nat(seconds * 1000 - 1), (count, late) => {
      const due = first + count * seconds * 1000;
      expect([restarted.latest(due + late), restarted.next(due + late)]).toEqual([due, due + seconds * 1000]);
    }),
    { seed: 7, numRuns: 30 },
  );
});

test.each([
  ["every 3 days at 9:00 from 2026-03-25", ["03-28 09:00", "03-31 09:00"]],
  ["every 2 weeks from 2026-06-02 18:30", ["06-02 18:30", "06-16 18:30"]],
  ["every 90 minutes from 2026-03-27T10:10", ["03-27 10:10", "03-27 11:40"]],
  ["every week at 08:00", ["03-30 08:00", "04-06 08:00"]],
])("%j fires at %j", async (text, times) => {
  const { next } = await loadCron(text, ZONE);
  expect([next(NOW), next(next(NOW))].map((ms) => timeIn(ms, ZONE))).toEqual(
    times.map((time) => expect.stringContaining(time)),
  );
});

test.each([
  "every",
  "every month",
  "every Monday",
  "every weekday",
  "every 0 minutes",
  "every 500ms",
  "every 0.5 seconds",
  "every -5 minutes",
  "every 99999 weeks",
  "every 90 minutes at 09:00",
  "every day at 25:00",
  "every day from 2026-02-30",
])("%j is refused", async (text) => {
  await expect(loadCron(text, ZONE)).rejects.toThrow(/every 90 minutes/);
});

test.each([
  ["*/90 * * * *", '"every 90 minutes"'],
  ["*/45 * * * *", '"every 45 minutes"'],
  ["0-59/7 * * * *", '"every 7 minutes"'],
  ["*/40 * * * * *", '"every 40 seconds"'],
  ["0 */5 * * *", '"every 5 hours"'],
  ["0 9 */2 * *", '"every 2 days at'],
  ["0 9 * * */2", '"every 2 days at'],
  ["0 9 1 */5 *", "List the months"],
  ["* */2 * * *", '"0 */2"'],
  ["0 9 1-7 * 1", "1#2"],
])("%j is misleading, and still has its times", async (text, fix) => {
  const { misleading, next } = await loadCron(text, ZONE);
  expect(misleading).toContain(fix);
  expect(next(NOW)).toBeGreaterThan(NOW);
});

test.each(["*/15 * * * *", "0,45 * * * *", "0 */6 * * 1-5", "0 9-17/3 * * *", "0 0 1 */3 *", "0 9 * * 1#2", "@daily"])(
  "%j means what it seems to",
  async (text) => expect((await loadCron(text, ZONE)).misleading).toBeUndefined(),
);
