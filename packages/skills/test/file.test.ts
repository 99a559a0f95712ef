import { formatSkillFile, parseSkillFile } from "@didactyl/skills/file";
import fc from "fast-check";
import { expect, it } from "vitest";

const read = (frontMatter) => parseSkillFile(`---\n${frontMatter}\n---\nText`, "file-name");

it.each([
  ["trigger: cron\nfilter: */5 * * * *", { filter: "*/5 * * * *" }],
  ["trigger: cron\nfilter: */5 * * * * # every five minutes: often", { filter: "*/5 * * * *" }],
  ["trigger: cron\nfilter: @daily", { filter: "@daily" }],
  ["triggers:\n  - trigger: cron\n    filter: */5 * * * *", { triggers: [{ trigger: "cron", filter: "*/5 * * * *" }] }],
  ["trigger: nostr-subscription\nfilter:\n  kinds: [1]", { filter: { kinds: [1] } }],
  ["description: Use when: asked about #bitcoin", { description: "Use when: asked about #bitcoin" }],
  ['description: "Ship" means deploy', { description: '"Ship" means deploy' }],
  ["description: 'It''s \"fine\"' # really", { description: 'It\'s "fine"' }],
  ["description: >\n  Two\n  lines", { description: "Two lines" }],
  ["Name: 007\nMax-Tokens: 50\nprivate: no", { d: "007", max_tokens: "50", private: false }],
  ["name:\u00a0pasted", { d: "pasted" }],
  ["name:\ntools:", { d: "file-name" }],
  ["", { d: "file-name", content: "Text" }],
])("reads %j", (frontMatter, draft) => expect(read(frontMatter).draft).toMatchObject(draft));

it("reads SKILL.md, keeps the fields that it has no use for, and says what it assumed", () => {
  const { draft, extra, notes, allowedTools } = read(
    "name: pdf\nlicense: MIT\nmetadata:\n  version: 1\nallowed-tools: Bash(git add:*), Read nostr_query",
  );
  expect(draft).toEqual({ d: "pdf", content: "Text", trigger: "dm", filter: { from: "admin", prefix: "pdf:" } });
  expect(allowedTools).toEqual(["Bash(git add:*)", "Read", "nostr_query"]);
  expect(extra).toMatchObject({ license: "MIT", metadata: { version: 1 } });
  expect(notes).toEqual([expect.stringContaining('"pdf:"'), expect.stringContaining("grant nothing")]);
});

it.each([
  "trigger: when the user says: deploy",
  "trigger: /deploy",
  "trigger: cron\nschedule: daily",
  "trigger:\n  keywords: [deploy]",
  "trigger: true",
  "triggers: deploy, ship",
  "triggers:\n  - deploy\n  - dm",
  "Triggers:\n  - pattern: deploy\n    priority: 1",
  "triggers: []",
  'triggers: "deploy", "ship it"',
  'triggers:\n  - "deploy" or "ship"\n  - @bot',
  "triggers: [/deploy, @bot]",
  "argument-hint: [file] [line]",
  "tools:\n  - name: deploy\n    description: Ships",
  "tags:\n  area: ops",
  "watch: true",
  "notify: slack",
  "llm:\n  model: large",
])("offers a skill with another runtime's %j, and writes the field back", (field) => {
  const { draft, extra, notes } = read(`description: Ships it.\n${field}`);
  expect(draft).toEqual({ d: "file-name", description: "Ships it.", content: "Text" });
  expect(notes[0]).toContain(field.split(":")[0]);
  expect(parseSkillFile(formatSkillFile({ ...draft, extra }), "x")).toMatchObject({ draft, extra });
});

it("keeps a skill that the model is not to choose for messages that begin with its name", () => {
  const { draft } = read("description: Ships it.\ndisable-model-invocation: true");
  expect(draft.filter).toEqual({ from: "admin", prefix: "file-name:" });
});

it("reads a BOM, any line ending and no front matter", () => {
  const clean = "---\nname: a\ntrigger: dm\n---\n\nOne\n\n---\n\nTwo\n";
  for (const text of [clean, `\ufeff${clean.replaceAll("\n", "\r\n")}`, `\n${clean.replaceAll("\n", "\r")}`])
    expect(parseSkillFile(text, "b").draft).toEqual({ d: "a", trigger: "dm", content: "One\n\n---\n\nTwo" });
  expect(parseSkillFile("# Be kind", "soul").draft).toEqual({ d: "soul", content: "# Be kind" });
});

it.each([
  ["---\nname: a\nText", /never ends/],
  ["---\nname: a\n---\n", /no instructions/],
  ["---\nname: a\nname: b\n---\nText", /unique at line 3/],
  ["---\njust words\n---\nText", /name: my-skill/],
  ["---\nprivate: maybe\n---\nText", /private: use true or false/],
  ["---\ntriggers:\n  - trigger: cron\n   filter: 0 8 * * *\n---\nText", /not valid YAML/],
  ["---\ntrigger: dm\ntools:\n  nostr_post: false\n---\nText", /tools: /],
  ["x".repeat(500_000), /200000 bytes/],
])("refuses bad file %#", (text, reason) => expect(() => parseSkillFile(text, "a")).toThrow(reason));

it("reads back whatever it writes", () => {
  const piece = fc.constantFrom(
    "a",
    "1",
    " ",
    "\n",
    "---",
    ": ",
    "#",
    "*",
    '"',
    "'",
    "filter: ",
    "null",
    "é",
    "`",
    "\\",
  );
  const text = fc
    .string({ unit: piece, minLength: 1 })
    .map((each) => each.trim())
    .filter(Boolean);
  const skill = fc.record({
    d: text.filter((each) => !each.includes("\n")),
    description: text,
    content: text,
    tools: fc.array(text),
    triggers: fc.array(fc.record({ trigger: fc.constant("cron"), filter: text }), { minLength: 2 }),
  });
  fc.assert(
    fc.property(skill, (draft) => void expect(parseSkillFile(formatSkillFile(draft), "x").draft).toEqual(draft)),
    { seed: 6, numRuns: 120 },
  );
});
