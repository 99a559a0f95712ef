import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, onTestFinished, test } from "vitest";
import { timeIn } from "../time.ts";
import { parseWhen, waitInWords } from "./when.ts";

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
  expect(timeIn(parseWhen(phrase, NOW, ZONE).ms, ZONE)).toContain(`2026-${expected}`);
});

test.each([
  ["every Monday", /one time/],
  ["tomorrow 9am Berlin time", /one time/],
  ["tomorrow 9am Europe/Atlantis", /one time/],
  ["9am to 5pm", /one time/],
  ["soonish", /one time/],
  ["", /one time/],
  ["yesterday", /passed/],
  ["last Friday at 9am", /passed/],
  ["2 hours ago", /passed/],
  ["March 7 at 9am", /passed: it is 2026-03-07 20:00/],
  ["this morning", /passed/],
  ["Friday March 9 at 10am", /March 9, 2026 is a Monday, not a Friday/],
  ["2020-01-01T08:00", /passed/],
])("%j is refused", (phrase, reason) => {
  expect(() => parseWhen(phrase, NOW, ZONE)).toThrow(reason);
});

test.each([
  ["03-14T15:19", "at 4:30", "03-14 16:30"],
  ["03-14T15:19", "at 4", "03-14 16:00"],
  ["03-14T15:19", "half past 4", "03-14 16:30"],
  ["03-14T15:19", "quarter to 5", "03-14 16:45"],
  ["03-14T15:19", "04:30", "03-15 04:30"],
  ["03-14T15:19", "4:30am", "03-15 04:30"],
  ["03-14T15:19", "at 9", "03-14 21:00"],
  ["03-14T15:19", "today at 9", "03-14 21:00"],
  ["03-14T15:19", "at 12", "03-15 12:00"],
  ["03-14T15:19", "at 3", "03-15 15:00"],
  ["03-14T15:19", "tomorrow at 4:30", "03-15 16:30"],
  ["03-14T15:19", "tomorrow at 8", "03-15 08:00"],
  ["03-14T15:19", "tomorrow at 12", "03-15 12:00"],
  ["03-14T15:19", "tomorrow morning at 5", "03-15 05:00"],
  ["03-14T15:19", "tomorrow evening at 8", "03-15 20:00"],
  ["03-14T15:19", "this evening at 7", "03-14 19:00"],
  ["03-14T15:19", "7 in the evening", "03-14 19:00"],
  ["03-14T15:19", "Saturday at 23:00", "03-14 23:00"],
  ["03-14T15:19", "Saturday night", "03-14 20:00"],
  ["03-14T15:19", "Saturday at 9am", "03-21 09:00"],
  ["03-14T09:00", "Saturday", "03-21 12:00"],
  ["03-14T15:19", "next Saturday at 23:00", "03-21 23:00"],
  ["03-14T15:19", "next week", "03-21 15:19"],
  ["03-14T15:19", "in 2 weeks at 9am", "03-28 09:00"],
  ["03-14T15:19", "midnight", "03-15 00:00"],
  ["03-14T15:19", "tonight at midnight", "03-15 00:00"],
  ["03-14T15:19", "today at 24:00", "03-15 00:00"],
  ["03-14T15:19", "Monday at midnight", "03-17 00:00"],
  ["03-14T15:19", "tonight at 12", "03-15 00:00"],
  ["03-14T15:19", "tonight at 1", "03-15 01:00"],
  ["03-14T00:30", "tonight at 1am", "03-14 01:00"],
  ["03-14T00:30", "today at 2:00", "03-14 02:00"],
  ["03-14T03:30", "Saturday at 5:00", "03-14 05:00"],
  ["03-14T01:30", "March 14 at 3:00", "03-14 03:00"],
  ["03-14T00:10", "today at 12:30", "03-14 12:30"],
  ["03-14T23:30", "tomorrow at 1", "03-15 13:00"],
  ["03-14T15:19", "day after tomorrow at 8", "03-16 08:00"],
  ["03-14T15:19", "the day after tomorrow at 4:30", "03-16 16:30"],
  ["01-31T15:19", "in 1 month", "02-28 15:19"],
  ["01-31T15:19", "in 2 months", "03-31 15:19"],
  ["03-14T00:30", "midnight", "03-15 00:00"],
  ["03-14T23:30", "at 1", "03-15 01:00"],
  ["03-14T22:00", "at 6:30", "03-15 06:30"],
  ["03-14T22:00", "1am UTC", "03-15 02:00"],
  ["03-14T22:00", "3pm EST", "03-15 21:00"],
])("at %s in Berlin, %j is %s", (now, phrase, expected) => {
  const { ms } = parseWhen(phrase, Date.parse(`2026-${now}+01:00`), "Europe/Berlin");
  expect(timeIn(ms, "Europe/Berlin")).toContain(`2026-${expected}`);
});

test.each([
  ["2026-03-14T14:19Z", "at 4:30", "2026-03-14T15:30Z", /taken as 16:30/],
  ["2026-03-28T20:00Z", "tomorrow 2:30am", "2026-03-29T01:30Z", /skip 02:30 that day, so it is 03:30/],
  ["2026-10-24T20:00Z", "tomorrow 2:30am", "2026-10-25T00:30Z", /twice.*first/],
  ["2026-10-25T00:45Z", "2:30am", "2026-10-25T01:30Z", /twice.*second/],
  ["2026-03-13T23:30Z", "tomorrow 9am", "2026-03-15T08:00Z", /past midnight, so tomorrow is 2026-03-15/],
  ["2026-03-14T14:19Z", "4/5 9am", "2026-04-05T07:00Z", /4\/5 was taken as April 5/],
  ["2026-03-14T14:19Z", "4.5.2026 9am", "2026-05-04T07:00Z", /4.5.2026 was taken as May 4/],
  ["2026-03-14T14:19Z", "16.3.2026 9am", "2026-03-16T08:00Z", /^$/],
  ["2026-12-30T12:00Z", "January 2 at 9am", "2027-01-02T08:00Z", /^$/],
  ["2027-12-30T12:00Z", "February 29 at 9am", "2028-02-29T08:00Z", /^$/],
])("at %s, %j is %s, and what was decided is said", (now, phrase, expected, note) => {
  const { ms, notes } = parseWhen(phrase, Date.parse(now), "Europe/Berlin");
  expect([ms, notes.join(" ")]).toEqual([Date.parse(expected), expect.stringMatching(note)]);
});

test("says how far off a time is", () => {
  expect([71 * 60_000 - 900, 20_000, 7 * 86_400_000].map(waitInWords)).toEqual([
    "1 hour, 11 minutes",
    "20 seconds",
    "7 days",
  ]);
});

test("every way to name a time of the coming days gives that time, whatever the owner's and the machine's zones", () => {
  const machineZone = process.env.TZ;
  onTestFinished(() => {
    if (machineZone === undefined) delete process.env.TZ;
    else process.env.TZ = machineZone;
  });
  const zone = fc.constantFrom(
    ...["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu", "Australia/Lord_Howe"],
    ...["Europe/Berlin", "America/New_York", "America/Santiago"],
  );
  // Around changes of the clocks, a leap day and a new year.
  const days = ["2026-03-06", "2026-03-27", "2026-04-03", "2026-09-04", "2026-10-23", "2026-12-30", "2028-02-27"];
  const minutes = (most: number): fc.Arbitrary<number> => fc.integer({ min: 1, max: most * 1440 });
  const ahead = fc.oneof(minutes(1), minutes(6));
  fc.assert(
    fc.property(zone, zone, fc.constantFrom(...days), minutes(3), ahead, (machine, owner, day, offset, wait) => {
      process.env.TZ = machine;
      const now = DateTime.fromMillis(Date.parse(day) + offset * 60_000, { zone: owner, locale: "en" });
      const then = now.plus({ minutes: wait });
      fc.pre(then.getPossibleOffsets().length === 1);
      const forms = ["cccc 'at' HH:mm", "ccc h:mma", "MMMM d 'at' HH:mm", "d MMM yyyy h:mm a", "yyyy-MM-dd'T'HH:mm"];
      if (then.hasSame(now, "day")) forms.push("'today at' h:mma");
      if (then.hasSame(now.plus({ days: 1 }), "day")) forms.push("'tomorrow' h:mma");
      if (wait < 22 * 60) forms.push("h:mma");
      // 10:00 to 12:59 may be either half of the day, which the table above covers.
      const exact = forms.filter((form) => then.hour < 10 || then.hour > 12 || !form.includes("'at' HH"));
      for (const phrase of [...exact.map((form) => then.toFormat(form)), `in ${wait} minutes`])
        expect(parseWhen(phrase, now.toMillis(), owner).ms, phrase).toBe(then.toMillis());
    }),
    { seed: 7, numRuns: 60 },
  );
});
