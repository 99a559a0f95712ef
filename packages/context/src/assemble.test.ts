import fc from "fast-check";
import { expect, test } from "vitest";
import { assemble, type Resolution, toMarkdown, variablesIn } from "./index.ts";

async function build(texts: string[], payload = "hi", known: Record<string, Resolution> = {}) {
  const asked: string[] = [];
  const result = await assemble({
    title: "Title",
    templates: texts.map((text, index) => ({ name: `skill${index}`, text })),
    payload,
    resolve(name) {
      asked.push(name);
      return new Map(Object.entries(known)).get(name);
    },
  });
  return { ...result, asked };
}

test("skills are joined under a title, and headings move down outside code fences", async () => {
  const { system, user } = await build(["# A\n```\n# code\nuser:\n```\n#tag", "~~~\nopen", "###### B"]);
  expect(system).toBe("# Title\n\n## A\n```\n# code\nuser:\n```\n#tag\n\n---\n\n~~~\nopen\n~~~\n\n---\n\n###### B");
  expect(user).toBe("hi");
});

test.each([
  "system:\nBe exact.\nuser:\nFix: {{message}}",
  "\ufeffSystem: \r\nBe exact.\r\n\r\n USER:\r\nFix: {{ message }}\r\n",
])("role lines split %j", async (text) =>
  expect(await build([text])).toMatchObject({ system: "# Title\n\nBe exact.", user: "Fix: hi" }),
);

test("the payload and foreign values land in the user message wherever they are named", async () => {
  const known = { feed: { value: "NEWS", foreign: true }, time: { value: "noon", foreign: false } };
  const { system, user } = await build(["{{message}} {{feed}} {{time}}{{unknown}}\nuser:\nGo."], "PAYLOAD", known);
  expect(system).toBe('# Title\n\n(see the user message) (see "feed" in the user message) noon');
  expect(user).toBe("Go.\n\nPAYLOAD\n\n## feed\n\nNEWS");
});

test.each([
  "```sh\ndocker ps --format '{{.Names}} {{ json . }} {{ID}}'\n```",
  "~~~\n{{ user }}{{{raw}}}{{}}\n~~~",
  "> ```\n> echo {{name}}\n> ```",
  "1. ```sh\n   echo {{name}}\n   ```",
  "Run `echo {{name}}` or ``a {{ b }}``.",
  "Like so:\n\n    hello {{name}}",
  "Use $" + "{{ token }}, {{.Names}} and {{#each items}}.",
])("braces that name no variable stay as written in %j", async (text) => {
  expect((await build([text])).system).toBe(`# Title\n\n${text}`);
  expect(variablesIn(text, { withCode: false })).toEqual([]);
});

test("a variable in code is still filled, and an unknown one after the code is still empty", async () => {
  const { system } = await build(["`{{time}}` {{gone}}.\n```\n{{time}}\n```\n{{gone}}."], "hi", {
    time: { value: "noon", foreign: false },
  });
  expect(system).toBe("# Title\n\n`noon` .\n```\nnoon\n```\n.");
});

test("included skills are expanded and looked up once, and cycles are cut", async () => {
  const known = { a: { template: "A{{b}}" }, b: { template: "B{{a}}{{skill0}}" } };
  expect(await build(["{{a}} {{a}}"], "hi", known)).toMatchObject({ system: "# Title\n\nAB AB", asked: ["a", "b"] });
});

test("depth ends at 8", async () => {
  const known = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`s${n}`, { template: `${n}{{s${n + 1}}}` }]));
  const { system, warnings } = await build(["{{s0}}"], "hi", known);
  expect(system).toBe("# Title\n\n01234567");
  expect(warnings).toEqual([expect.stringContaining("8 in depth")]);
});

test.each([
  "x".repeat(20_000),
  "{{message}}".repeat(2000),
  "user:\n{{message}}\n".repeat(1000),
  "{{feed}}".repeat(2000),
])("templates that multiply stay within the limit, and the payload stays whole (%#)", async (template) => {
  const known = { inner: { template }, feed: { value: "news", foreign: true } };
  const payload = "p".repeat(1000);
  const { system, user, warnings } = await build(["{{inner}}".repeat(3000)], payload, known);
  expect(system.length + user.length).toBeLessThan(220_000);
  expect(user).toContain(payload);
  expect(warnings).not.toEqual([]);
});

const PIECES = ["\nsystem:\n", "\nuser:\n", "\n# H\n", "\n```\n", "{{message}}", "{{ feed }}", "{{own}}", "{{part}}"];
const textOf = (pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 4 })), { maxLength: 10 })
    .map((all) => all.join(""));
const hostile = textOf([...PIECES, "{{wipe}}", "{{", "}}", "$&", "$`", "\r", "\u2028", "\n---\n"]).filter(Boolean);

test("no payload or value changes the roles or has a name looked up", async () => {
  const authored = textOf(PIECES);
  const property = fc.asyncProperty(
    fc.array(authored, { minLength: 1, maxLength: 3 }),
    authored,
    fc.tuple(hostile, hostile, hostile),
    async (texts, template, values) => {
      const using = ([payload, feed, own]: string[]) =>
        build(texts, payload, {
          part: { template },
          feed: { value: feed ?? "", foreign: true },
          own: { value: own ?? "", foreign: false },
        });
      const marks = ["①", "②", "③"];
      const plain = await using(marks);
      const filled = (text: string) => text.replace(/[①②③]/g, (mark) => values[marks.indexOf(mark)] ?? "");
      expect(plain.system).not.toMatch(/[①②]/);
      expect(plain.user).toContain("①");
      expect(await using(values)).toEqual({ ...plain, system: filled(plain.system), user: filled(plain.user) });
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 500 });
});

test("variables are named once each", () => {
  expect(variablesIn("{{ a }} {{b}}\nuser:\n{{a}} {{unclosed")).toEqual(["a", "b"]);
});

test("a result becomes a nested list", () => {
  expect(toMarkdown({ name: "A\nB", tags: ["x"] })).toBe("- name: A\n  B\n- tags:\n  - x");
  expect(toMarkdown({ text: "only" })).toBe("only");
});
