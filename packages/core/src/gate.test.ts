import fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "./gate.ts";
import { EFFECTS } from "./tool.ts";

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const labels = fc.subarray(["foreign", "private"]);
const known = fc.subarray(["known", "unknown"]);
const actions = fc.record({
  effect: fc.constantFrom(...EFFECTS),
  reaches: maybe(known),
  recipients: maybe(known),
  sats: maybe(fc.constantFrom(-1, 0, 10, 11, Number.NaN)),
  confirm: maybe(fc.constant("it is odd")),
});
const standings = fc.record({
  origin: fc.constantFrom("admin", "unattended", "contact"),
  labels,
  grant: maybe(fc.subarray(["tool", "other"])),
  allowed: maybe(fc.subarray(["tool"])),
});
const base = { satsLeft: 10, wasGiven: (url) => url === "known", isExpected: (key) => key === "known" };
const RANK = { run: 0, ask: 1, refuse: 2 };

/** `check` gets a function that gives the verdict with some of the standing changed. */
function always(check) {
  const property = fc.property(actions, standings, maybe(labels), (action, standing, reads) => {
    const tool = { name: "tool", effect: action.effect, reads };
    const verdict = (change = {}) => decide(tool, action, { ...base, ...standing, ...change }).verdict;
    check(verdict, { ...action, ...standing, reads });
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
}

test("reading more never allows more", () =>
  always((verdict, { labels }) => {
    for (const label of ["foreign", "private"]) {
      expect(RANK[verdict({ labels: [...labels, label] })]).toBeGreaterThanOrEqual(RANK[verdict()]);
    }
  }));

test("a call outside the grant is refused, and an unattended run has none by default", () =>
  always((verdict) => {
    expect(verdict({ grant: ["other"] })).toBe("refuse");
    expect(verdict({ origin: "unattended", grant: undefined })).toBe("refuse");
  }));

test("after foreign text, nothing is controlled or spent and no unknown address is reached unasked", () =>
  always((verdict, { effect, reaches }) => {
    const isUnknown = reaches ? reaches.includes("unknown") : effect === "fetch";
    if (isUnknown || ["control", "spend"].includes(effect)) expect(verdict({ labels: ["foreign"] })).not.toBe("run");
  }));

test("a contact only reads what is not private, and never causes a question", () =>
  always((verdict, { effect, reads }) => {
    const isHarmless = effect === "none" && reads && !reads.includes("private");
    expect(isHarmless ? ["run", "refuse"] : ["refuse"]).toContain(verdict({ origin: "contact" }));
  }));

test("only a known amount within the cap is spent unasked", () =>
  always((verdict, { effect, sats, confirm }) => {
    if (confirm || (effect === "spend" && sats !== 10)) expect(verdict()).not.toBe("run");
  }));

test("a typed command is its own approval for the admin alone", () =>
  always((verdict, { origin }) => {
    expect(verdict({ typed: true })).toBe(origin === "admin" ? "run" : verdict());
  }));

test("allowing a tool changes only the admin's sends", () =>
  always((verdict, { origin, effect }) => {
    if (origin !== "admin" || effect !== "send") expect(verdict({ allowed: ["tool"] })).toBe(verdict({ allowed: [] }));
  }));

test.each([
  [["known"], "run"],
  [["known", "unknown"], "ask"],
  [[], "ask"],
])("after foreign text, a send to %j gets %s", (recipients, expected) => {
  const standing = { ...base, origin: "admin", labels: ["foreign"] };
  expect(decide({ name: "tool", effect: "send" }, { effect: "send", recipients }, standing).verdict).toBe(expected);
});
