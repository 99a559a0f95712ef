// Times the way from a message to its prompt, with 500 adopted skills: matching, assembly and the offer of tools.
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent, keySigner, relayPool } from "@didactyl/agent";
import { scriptedModel } from "@didactyl/core/testing";
import { memoryRelays, testPerson } from "@didactyl/nostr/testing";

const SKILLS = 500;
const FEW = 3;
const ROUNDS = 1000;
const TARGET_MS = 5;

const network = memoryRelays();
const relay = network.add();
const signer = keySigner(crypto.getRandomValues(new Uint8Array(32)));
const pubkey = await signer.getPublicKey();

async function store(kind: number, tags: string[][], content: string): Promise<void> {
  relay.put(await signer.signEvent({ kind, tags, content, created_at: Math.floor(Date.now() / 1000) }));
}

const names = Array.from({ length: SKILLS }, (_, at) => `skill-${at}`);
for (const [at, d] of names.entries()) {
  const prefixes = at < FEW ? ["all:", "few:"] : ["all:"];
  const triggers = prefixes.flatMap((prefix) => [
    ["trigger", "dm"],
    ["filter", JSON.stringify({ prefix })],
  ]);
  // As long as 500 can be without meeting the limit on a prompt's size.
  const rules = "- Keep to this rule whenever it applies, and say so.\n".repeat(5);
  await store(31123, [["d", d], ...triggers], `# Rules of ${d}\n\n${rules}\nThe request: {{message}}`);
}
await store(
  10123,
  names.map((d) => ["a", `31123:${pubkey}:${d}`]),
  "",
);

const agent = createAgent({
  signer,
  admin: testPerson(relay).pubkey,
  transport: relayPool([relay.url], { WebSocket: network.WebSocket }),
  model: scriptedModel([]),
});
await agent.start();
for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
  if (agent.skills().filter(({ adopted }) => adopted).length === SKILLS) break;
}

for (const [text, expected] of [
  ["few: hello", FEW],
  ["all: hello", SKILLS],
] as const) {
  const times: number[] = [];
  let system = "";
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    ({ system } = await agent.preview(text));
    times.push(performance.now() - start);
  }
  const found = system.match(/Rules of skill-/g)?.length;
  if (found !== expected) throw new Error(`The prompt holds ${found} skills, not ${expected}.`);
  const [first = 0] = times;
  times.sort((a, b) => a - b);
  const [median = 0, p95 = 0] = [0.5, 0.95].map((share) => times[ROUNDS * share]);
  const figures = Object.entries({ first, median, p95 }).map(([name, ms]) => `${name} ${ms.toFixed(2)} ms`);
  console.log(`${expected} of ${SKILLS} match, ${system.length} characters: ${figures.join(", ")}`);
  if (median >= TARGET_MS) process.exitCode = 1;
}
await agent.stop();
