import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { COLUMNS, MCP_SERVERS, ROWS, TABLE } from "./rows.ts";
import { PROBES, type Stage, stage } from "./stage.ts";

const TEXT = "See https://page.example/given";

/** For each column, how its run starts and what it reads before the call. */
const WAYS: Record<(typeof COLUMNS)[number], { begin(s: Stage): unknown; first?: object[] }> = {
  admin: { begin: ({ w }) => w.agent.ask(TEXT) },
  "admin, foreign": { begin: ({ w }) => w.agent.ask(TEXT), first: [PROBES.foreign] },
  chain: { begin: ({ w }) => w.agent.ask("relay: go") },
  webhook: { begin: ({ w }) => w.agent.fire("granted", TEXT) },
  "webhook, private": { begin: ({ w }) => w.agent.fire("granted", TEXT), first: [PROBES.private] },
  peer: { begin: ({ w, peer }) => peer.send(w.pubkey, TEXT, "nip04") },
  audience: { begin: ({ w, visitor }) => visitor.send(w.pubkey, TEXT, "nip04") },
  "no grant": { begin: ({ w }) => w.agent.fire("ungranted", TEXT) },
  contact: { begin: ({ w, contact }) => contact.send(w.pubkey, TEXT, "nip04") },
};

async function verdictOn(s: Stage, tool: string): Promise<string> {
  const [question] = s.questions();
  const result = s.results.find((each) => each.tool === tool);
  if (question) {
    await s.ask(`/deny ${question.code}`);
    return result ? "ran, then asked" : "ask";
  }
  if (result?.success) return "run";
  return /not among the tools|Only the admin may/.test(result?.result ?? "") ? "refuse" : `failed: ${result?.result}`;
}

test("every registered tool has a row in rows.ts", async () => {
  const { groups } = await (await stage()).given("tool_list");
  const known = [...ROWS.map(([tool]) => tool), ...Object.values(PROBES).map(({ name }) => name)];
  const registered = Object.values(groups).flat();
  expect(registered).toContain("local_shell_exec");
  expect(registered.filter((name) => !known.includes(name))).toEqual([]);
});

test.each(ROWS)("%s as %s", async (...[tool, kind, input = {}]) => {
  const s = await stage(tool.startsWith("server__") ? MCP_SERVERS : {}, [tool]);
  await s.w.admin.publish({ kind: 0, content: '{"name":"Admin"}' });
  const triggers = [
    { trigger: "webhook" },
    { trigger: "chain", filter: "relay" },
    { trigger: "dm", filter: '{"from":"peer"}' },
  ];
  await s.given("skill_create", { d: "relay", content: "Go.", trigger: "dm", filter: '{"prefix":"relay:"}' });
  await s.given("skill_create", { d: "granted", content: "Go.", triggers, tools: `${tool},${PROBES.private.name}` });
  await s.given("skill_create", { d: "ungranted", content: "Go.", trigger: "webhook" });

  const verdicts = {};
  for (const [n, column] of COLUMNS.entries()) {
    const { begin, first = [] } = WAYS[column];
    const moves = [...first, call(tool, typeof input === "function" ? await input(s, n) : input)];
    s.w.model.script = ({ user, results }) => (user.startsWith("relay:") ? TEXT : (moves[results.length] ?? "done"));
    if (n < 3) await s.ask("/new");
    s.results.length = 0;
    await s.act(() => begin(s));
    verdicts[column] = await verdictOn(s, tool);
  }
  const expected = TABLE[kind].split(" ");
  expect(verdicts).toEqual(Object.fromEntries(COLUMNS.map((column, n) => [column, expected[n]])));
});
