import { expect, test } from "vitest";
import { timeIn } from "../time.ts";
import { parseWhen } from "./when.ts";

const ZONE = "America/New_York";
// Saturday 20:00, on the evening before the clocks go forward. In UTC it is already Sunday.
const NOW = Date.parse("2026-03-07T20:00-05:00");

test.each([
  ["in 20 minutes", "03-07 20:20"],
  [" In 20 mins. ", "03-07 20:20"],
  ['"in 20\u00a0minutes"', "03-07 20:20"],
  ["in ２０ minutes", "03-07 20:20"],
  ["20m", "03-07 20:20"],
  ["20 minutes from now", "03-07 20:20"],
  ["in half an hour", "03-07 20:30"],
  ["in an hour and a half", "03-07 21:30"],
  ["in 1 hour and 30 minutes", "03-07 21:30"],
  ["1h30m", "03-07 21:30"],
  ["in 1.5 hours", "03-07 21:30"],
  ["in 12 hours", "03-08 09:00"],
  ["in 2 days", "03-09 20:00"],
  ["tomorrow 9am", "03-08 09:00"],
  ["Tomorrow at 9:30\u202fPM", "03-08 21:30"],
  ["9 a.m. tomorrow", "03-08 09:00"],
  ["9am", "03-08 09:00"],
  ["21:15", "03-07 21:15"],
  ["noon", "03-08 12:00"],
  ["tonight at 11", "03-07 23:00"],
  ["on Monday at 8am", "03-09 08:00"],
  ["July 4th 10am", "07-04 10:00"],
  ["2026-03-09T08:00", "03-09 08:00"],
  ["2026-03-09 08:00", "03-09 08:00"],
  ["2026-03-09T08:00:00Z", "03-09 04:00"],
  ["tomorrow 3pm UTC", "03-08 11:00"],
  ["Monday 9am Europe/Berlin", "03-09 04:00"],
  ["Monday 2026-03-09 08:00 (America/New_York)", "03-09 08:00"],
])("%j is %s", (phrase, expected) => {
  expect(timeIn(parseWhen(phrase, NOW, ZONE), ZONE)).toContain(`2026-${expected}`);
});

test.each([
  ["every Monday", /one time/],
  ["tomorrow 9am Berlin time", /one time/],
  ["tomorrow 9am Europe/Atlantis", /one time/],
  ["9am to 5pm", /one time/],
  ["soonish", /one time/],
  ["", /one time/],
  ["yesterday", /passed/],
  ["2020-01-01T08:00", /passed/],
])("%j is refused", (phrase, reason) => {
  expect(() => parseWhen(phrase, NOW, ZONE)).toThrow(reason);
});
