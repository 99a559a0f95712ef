// How often history_search shows the evidence for a question of LoCoMo (Maharana et al., 2024, snap-research/locomo).
// Each conversation is played to an agent, the turns alternating between admin and model, on the sessions' dates
// and with /new after each. The questions go to a second home, which has only what the relay holds.
import { readFileSync } from "node:fs";
import { type Agent, createAgent, keySigner, relayPool } from "@didactyl/agent";
import { scriptedModel } from "@didactyl/core/testing";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import * as z from "zod";

const CHARACTERS = 6000;
const TARGET = 0.75;
/** The fifth category has no answer. */
const CATEGORIES = [1, 2, 3, 4];

const turnsSchema = z.array(z.object({ speaker: z.string(), dia_id: z.string(), text: z.string() }));
const sampleSchema = z.object({
  conversation: z.record(z.string(), z.unknown()),
  qa: z.array(z.object({ question: z.string(), evidence: z.array(z.string()), category: z.int() })),
});
type Sample = z.output<typeof sampleSchema>;
type Turn = z.output<typeof turnsSchema>[number];
interface Trial {
  category: number;
  isFound: boolean;
}

function sessionsOf({ conversation }: Sample): { at: number; turns: Turn[] }[] {
  return Object.keys(conversation)
    .filter((key) => /^session_\d+$/.test(key))
    .map((key) => {
      const [time, day] = String(conversation[`${key}_date_time`]).split(" on ");
      return { at: Date.parse(`${day} ${time} UTC`), turns: turnsSchema.parse(conversation[key]) };
    })
    .sort((a, b) => a.at - b.at);
}

async function play(sample: Sample): Promise<Trial[]> {
  const sessions = sessionsOf(sample);
  const clock = fakeClock(sessions[0]?.at);
  const network = memoryRelays({ clock });
  const relay = network.add();
  const signer = keySigner(crypto.getRandomValues(new Uint8Array(32)));
  const admin = testPerson(relay, { clock }).pubkey;
  let answer = "";

  async function settle<Value>(work: Promise<Value>): Promise<Value> {
    let isDone = false;
    const watched = work.finally(() => {
      isDone = true;
    });
    while (!isDone) await clock.advance(1);
    return watched;
  }
  async function start(): Promise<Agent> {
    const transport = relayPool([relay.url], { WebSocket: network.WebSocket, clock });
    const agent = createAgent({ signer, admin, clock, transport, role: "sole", model: scriptedModel(() => answer) });
    await settle(agent.start());
    return agent;
  }

  const first = await start();
  for (const { at, turns } of sessions) {
    clock.jump(Math.max(0, at - clock.now()));
    for (let next = 0; next < turns.length; next += 2) {
      answer = turns[next + 1]?.text ?? "OK.";
      await settle(first.ask(turns[next]?.text ?? ""));
      await clock.advance(30_000);
    }
    await settle(first.ask("/new"));
    await clock.advance(90_000);
  }
  await settle(first.stop());

  const restored = await start();
  const texts = new Map(sessions.flatMap(({ turns }) => turns.map(({ dia_id, text }) => [dia_id, text.trim()])));
  const trials: Trial[] = [];
  for (const { question, evidence, category } of sample.qa.filter((each) => CATEGORIES.includes(each.category))) {
    const { text } = await settle(restored.ask(`/history_search ${JSON.stringify({ query: question })}`));
    const turns = (evidence.join(" ").match(/D\d+:\d+/g) ?? []).flatMap((id) => texts.get(id) || []);
    const isFound = turns.some((turn) => text.slice(0, CHARACTERS).includes(JSON.stringify(turn).slice(1, -1)));
    trials.push({ category, isFound });
  }
  await settle(restored.stop());
  return trials;
}

const shareOf = (trials: Trial[]): number => trials.filter(({ isFound }) => isFound).length / trials.length;
const report = (name: string, trials: Trial[]): void =>
  console.log(`${name}: ${(100 * shareOf(trials)).toFixed(1)}% of ${trials.length} questions`);

const [path, count] = process.argv.slice(2);
if (!path) throw new Error("Give the path of locomo10.json, and optionally how many of its conversations to play.");
const samples = z.array(sampleSchema).parse(JSON.parse(readFileSync(path, "utf8")));
const played: Trial[][] = [];
for (const sample of samples.slice(0, count ? Number(count) : undefined)) played.push(await play(sample));

const all = played.flat();
report("Conversations 1 to 5", played.slice(0, 5).flat());
if (played.length > 5) report("Conversations 6 to 10", played.slice(5).flat());
for (const category of CATEGORIES)
  report(
    `Category ${category}`,
    all.filter((each) => each.category === category),
  );
report("All", all);
if (shareOf(all) < TARGET) process.exitCode = 1;
