// Sends the built daemon DMs while it and its relays are killed, then counts what the relays hold.
import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { call } from "@didactyl/core/testing";
import type { EventFilter } from "@didactyl/storage/sqlite";
import { generateSecretKey, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { type Answer, adminOf, publish } from "./lib/admin.ts";
import { daemonLauncher } from "./lib/daemon.ts";
import { startModel } from "./lib/model.ts";
import { type RelayProcess, startRelay } from "./lib/relay.ts";

/** Each round has one kill of the daemon and one of a relay, each after a random message. */
const ROUNDS = 50;
const MESSAGES_PER_ROUND = 20;
/** A message counts as lost once no answer at all has come for this long: twice the longest back-off. */
const PATIENCE_MS = 60_000;
/** How long a last start is watched for repeats. */
const LINGER_MS = 8000;

const began = Date.now();
const folder = mkdtempSync(join(tmpdir(), "didactyl-soak-"));
const secret = generateSecretKey();
const agent = getPublicKey(secret);
const admin = adminOf(agent);
const relays = await Promise.all([1, 2, 3].map((n) => startRelay(join(folder, `relay${n}.db`), [agent, admin.pubkey])));
const model = await startModel(async ({ user, results }) => {
  await sleep(randomInt(40));
  const mustPost = user.startsWith("post") && results.length === 0;
  return mustPost ? call("nostr_post", { kind: 1, content: user }) : `re: ${user}`;
});
const launch = daemonLauncher({
  home: join(folder, "home"),
  secret,
  admin: admin.pubkey,
  relays: relays.map(({ url }) => url),
  modelUrl: model.baseUrl,
});

const anyRelay = (): RelayProcess => relays[randomInt(relays.length)] as RelayProcess;
const sent: { id: string; text: string }[] = [];
const answers = new Map<string, Answer>();
let daemon = launch();
await daemon.ready;

/** Each message is on one relay only, so the agent has to catch up with every relay. */
async function send(): Promise<void> {
  const text = `${randomInt(4) === 0 ? "post" : "chat"} ${sent.length}`;
  const { id, event } = admin.write(text, sent.length % 2 ? "nip04" : "nip17");
  while (!(await publish(anyRelay().url, event))) await sleep(10);
  sent.push({ id, text });
}

async function restartDaemon(afterMs: number): Promise<void> {
  await sleep(afterMs);
  await daemon.kill();
  daemon = launch();
  await daemon.ready;
}

function distinct(filter: EventFilter): NostrEvent[] {
  return [...new Map(relays.flatMap((relay) => relay.stored(filter)).map((event) => [event.id, event])).values()];
}

/** Counts events, so one answer in two wraps is a repeat, although a client would show it once. */
function readAnswers(): void {
  for (const event of distinct({ kinds: [4, 1059], "#p": [admin.pubkey] })) {
    if (!answers.has(event.id)) answers.set(event.id, admin.read(event));
  }
}

for (let round = 1; round <= ROUNDS; round++) {
  const [killAt, restartAt] = [randomInt(MESSAGES_PER_ROUND), randomInt(MESSAGES_PER_ROUND)];
  const restarts: Promise<void>[] = [];
  for (let index = 0; index < MESSAGES_PER_ROUND; index++) {
    await send();
    if (index === killAt) restarts.push(restartDaemon(randomInt(40)));
    if (index === restartAt) restarts.push(anyRelay().restart(randomInt(500)));
    await sleep(randomInt(60));
  }
  await Promise.all(restarts);
  if (round % 10 > 0) continue;
  readAnswers();
  console.error(`${sent.length} sent, ${answers.size} answered`);
}

for (let lastAnswerAt = Date.now(); answers.size < sent.length && Date.now() - lastAnswerAt < PATIENCE_MS; ) {
  const before = answers.size;
  await sleep(1000);
  readAnswers();
  if (answers.size > before) lastAnswerAt = Date.now();
}
await daemon.kill("SIGTERM");
daemon = launch();
await daemon.ready;
await sleep(LINGER_MS);
await daemon.kill("SIGTERM");
readAnswers();

/** Anything found beyond one copy of each thing wanted counts as repeated. */
function tally(wanted: string[], found: string[]): { expected: number; lost: number; repeated: number } {
  const lost = wanted.filter((each) => !found.includes(each)).length;
  return { expected: wanted.length, lost, repeated: found.length - (wanted.length - lost) };
}

const counts = {
  answers: tally(
    sent.map(({ id, text }) => `${id} re: ${text}`),
    [...answers.values()].map(({ replyTo, text }) => `${replyTo} ${text}`),
  ),
  posts: tally(
    sent.map(({ text }) => text).filter((text) => text.startsWith("post")),
    distinct({ kinds: [1], authors: [agent] }).map(({ content }) => content),
  ),
};
model.stop();
await Promise.all(relays.map((relay) => relay.stop()));

const seconds = Math.round((Date.now() - began) / 1000);
console.log(`${sent.length} DMs, ${ROUNDS} daemon kills, ${ROUNDS} relay restarts, ${seconds} s`);
console.table(counts);
if (Object.values(counts).some(({ lost, repeated }) => lost + repeated > 0)) {
  console.error(`The daemon's log and all databases are kept in ${folder}`);
  process.exitCode = 1;
} else rmSync(folder, { recursive: true });
