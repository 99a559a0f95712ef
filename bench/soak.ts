// Sends the built daemon DMs while it is killed, put to sleep, given a wrong clock and a full disk, beside a second
// runtime of its key and on relays that limit writes and are killed too. Then it counts what the relays hold.
// Many DMs arrive during a run that is about to post, and steer it. One answer then has to name and cover them all.
//
// Usage: soak [--dms 20000] [--kills 200] [--speed 60] [--limited 1] [--stretch 500] [--runtimes 2]
//             [--faults relay,jump,sleep,disk]
import { randomInt } from "node:crypto";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { EventFilter } from "@didactyl/storage/sqlite";
import { DAY, HOUR, MINUTE } from "@didactyl/util";
import { generateSecretKey, getPublicKey, type NostrEvent } from "nostr-tools/pure";
import { type Answer, adminOf, publish } from "./lib/admin.ts";
import { startModel } from "./lib/model.ts";
import { startRelayScript } from "./lib/relay.ts";
import { speedUpDate, writeOffset } from "./soak/clock.ts";
import { isBanned, limiterSchema } from "./soak/limiter.ts";
import { BREAK_DAYS, describePlan, type Fault, RELAYS, readPlan } from "./soak/plan.ts";
import type { RelaySetting } from "./soak/public-relay.ts";
import { type Runtime, startRuntime } from "./soak/runtime.ts";
import { AND, soakScript } from "./soak/script.ts";

// Times are in seconds of the fast clock.
/** The admin waits while this many DMs have no answer, so the load is whatever the limits let through. */
const MAX_UNANSWERED = 30;
/** A DM that has waited this long no longer holds up the next. It is lost only if it has no answer at the end. */
const OVERDUE = 30 * MINUTE;
/** The end comes once no answer at all has come for this long. */
const PATIENCE = HOUR;
/** How long a last start is watched for repeats. */
const LINGER = 10 * MINUTE;
const JUMPS = [90, 20 * MINUTE, 3 * HOUR, 400 * DAY].flatMap((seconds) => [seconds, -seconds]);
const CUT_OFF = /^I had begun to act on this/;
const EXAMPLES = 8;

const plan = readPlan();
const folder = mkdtempSync(join(tmpdir(), "didactyl-soak-"));
console.log(`${describePlan(plan)}\nLogs and databases are in ${folder}, and are kept if the run fails.`);
const clock = { start: Date.now(), speed: plan.speed, skippedFile: join(folder, "skipped.clock") };
let breaks = 0;
writeOffset(clock.skippedFile, 0);
speedUpDate(clock);

const wait = (seconds: number): Promise<void> => sleep((seconds * 1000) / plan.speed);
const anyOf = <Item>(items: readonly Item[]): Item => items[randomInt(items.length)] as Item;
const note = (text: string): void => appendFileSync(join(folder, "soak.log"), `${new Date().toISOString()} ${text}\n`);

const secret = generateSecretKey();
const agent = getPublicKey(secret);
const admin = adminOf(agent);
const sent: { id: string; text: string }[] = [];
/** When each DM was sent, by its id. */
const unanswered = new Map<string, number>();
const carriers = new Set<string>();
/** By the message's id. A relay that refuses a wrap's date gets the same message in a new wrap. */
const received = new Map<string, Answer>();
let lastAnswerAt = 0;

function receive(event: NostrEvent): void {
  if (carriers.has(event.id)) return;
  carriers.add(event.id);
  const answer = admin.read(event);
  if (received.has(answer.id)) return;
  received.set(answer.id, answer);
  note(`received ${event.id.slice(0, 8)} ${JSON.stringify(answer.text.slice(0, 300))}`);
  for (const id of answer.answers) if (unanswered.delete(id)) lastAnswerAt = Date.now();
}

const relays = await Promise.all(
  Array.from({ length: RELAYS }, (_, index) => {
    const setting: RelaySetting = { clock, admin: admin.pubkey, isLimited: index < plan.limited };
    const onLine = (line: string): void =>
      void (line.startsWith("{") && line.endsWith("}") && receive(JSON.parse(line)));
    return startRelayScript("./public-relay.js", join(folder, `relay${index}.db`), [JSON.stringify(setting)], onLine);
  }),
);
const model = await startModel(soakScript(wait));
const runtimes: Runtime[] = [];
for (let index = 0; index < plan.runtimes; index++) {
  const setup = { secret, admin: admin.pubkey, relays: relays.map(({ url }) => url), modelUrl: model.baseUrl };
  // A short thread, since sending a long one to the model would be most of the work.
  const config = { lookup_relays: [], tools: { thread_tokens: 3000 } };
  runtimes.push(await startRuntime({ ...setup, config, home: join(folder, `home${index}`) }, clock));
}

/** Each message is on one relay only, so the agent has to catch up with every relay. */
async function send(): Promise<void> {
  const awaited = (): number => [...unanswered.values()].filter((at) => Date.now() - at < OVERDUE * 1000).length;
  while (awaited() >= MAX_UNANSWERED) await sleep(5);
  const text = `${randomInt(4) === 0 ? "post" : "chat"} ${sent.length}`;
  const { id, event } = admin.write(text, sent.length % 2 ? "nip04" : "nip17");
  unanswered.set(id, Date.now());
  sent.push({ id, text });
  while (!(await publish(`${anyOf(relays).url}/admin`, event))) await sleep(10);
  note(`sent ${text}`);
}

const done = { kill: 0, relay: 0, jump: 0, sleep: 0, disk: 0 };

/** Brings one fault about, and ends it after up to three minutes. */
async function inflict(fault: Fault | "kill"): Promise<void> {
  const index = randomInt(runtimes.length);
  const runtime = runtimes[index] as Runtime;
  const [seconds, jump] = [randomInt(5, 3 * MINUTE), anyOf(JUMPS)];
  async function lasting(set: (isOn: boolean) => void): Promise<void> {
    set(true);
    await wait(seconds);
    set(false);
  }
  const name = fault === "relay" ? fault : `${fault} home${index}${fault === "jump" ? ` by ${jump} s` : ""}`;
  note(`FAULT ${name}`);
  await {
    kill: () => runtime.restart(),
    relay: () => anyOf(relays).restart(randomInt(500)),
    jump: () => lasting((isOn) => runtime.setClockError(isOn ? jump * 1000 : 0)),
    sleep: () => lasting(runtime.setAsleep),
    disk: () => lasting(runtime.setDiskFull),
  }[fault]();
  note(`FAULT OVER ${name}`);
  done[fault]++;
}

async function awaitAnswers(): Promise<void> {
  lastAnswerAt = Date.now();
  while (unanswered.size > 0 && Date.now() - lastAnswerAt < PATIENCE * 1000) await sleep(100);
}

/** The homes and relays keep all that they hold. */
async function takeBreak(): Promise<void> {
  await awaitAnswers();
  await Promise.all(runtimes.map((runtime) => runtime.stop()));
  writeOffset(clock.skippedFile, ++breaks * BREAK_DAYS * DAY * 1000);
  note("BREAK");
  await Promise.all(runtimes.map((runtime) => runtime.restart()));
}

// Each round has one kill and one other fault, each after a random message, so they sometimes overlap.
const rounds = Math.max(1, plan.kills);
for (let round = 1; round <= rounds; round++) {
  const size = Math.round((plan.dms * round) / rounds) - sent.length;
  const faults = [plan.kills > 0 ? ("kill" as const) : undefined, plan.faults[round % plan.faults.length]];
  const due = faults.flatMap((fault) => (fault ? [{ fault, at: randomInt(size + 1) }] : []));
  const running: Promise<void>[] = [];
  for (let index = 0; index <= size; index++) {
    for (const { fault, at } of due) if (at === index) running.push(inflict(fault));
    if (index < size) await send();
  }
  await Promise.all(running);
  if (round % 10 === 0) console.error(`${sent.length} sent, ${unanswered.size} unanswered`);
  if (plan.stretch > 0 && round < rounds && sent.length >= (breaks + 1) * plan.stretch) await takeBreak();
}

await awaitAnswers();
for (const runtime of runtimes) await runtime.restart("SIGTERM");
await wait(LINGER);
await Promise.all(runtimes.map((runtime) => runtime.stop()));

function distinct(filter: EventFilter): NostrEvent[] {
  return [...new Map(relays.flatMap((relay) => relay.stored(filter)).map((event) => [event.id, event])).values()];
}

/** Anything found beyond one copy of each thing wanted counts as repeated. */
function tally(what: string, wanted: string[], found: string[]): { expected: number; lost: number; repeated: number } {
  const missing = new Set(wanted);
  const extra = found.filter((each) => !missing.delete(each));
  for (const each of [...missing].slice(0, EXAMPLES)) console.error(`Lost ${what}: ${each}`);
  for (const each of extra.slice(0, EXAMPLES)) console.error(`Repeated or wrong ${what}: ${each}`);
  return { expected: wanted.length, lost: missing.size, repeated: extra.length };
}

distinct({ kinds: [4, 1059], "#p": [admin.pubkey] }).forEach(receive);
const answers = [...received.values()].filter(({ replyTo }) => replyTo);
const posted = distinct({ kinds: [1], authors: [agent] }).map(({ content }) => content);
// A run that had begun to act when its runtime was lost is not repeated by the other. Its answer says so, and its post
// may or may not be out.
const cutOff = new Set(answers.flatMap((each) => (CUT_OFF.test(each.text) ? each.answers : [])));

/** What an answer says to each message that it names. A text with no id, or an id with no text, counts as wrong. */
function partsOf({ text, answers: ids }: Answer): string[] {
  if (CUT_OFF.test(text)) return ids.map((id) => `${id} cut off`);
  const parts = text.split(AND).map((part, at) => (at > 0 ? `re: ${part}` : part));
  return Array.from({ length: Math.max(ids.length, parts.length) }, (_, at) => `${ids[at]} ${parts[at]}`);
}

const counts = {
  answers: tally(
    "answer",
    sent.map(({ id, text }) => (cutOff.has(id) ? `${id} cut off` : `${id} re: ${text}`)),
    answers.flatMap(partsOf),
  ),
  posts: tally(
    "post",
    sent.flatMap(({ id, text }) => (text.startsWith("post") && (!cutOff.has(id) || posted.includes(text)) ? text : [])),
    posted,
  ),
};
const limits = await Promise.all(
  relays.slice(0, plan.limited).map(async ({ row }) => {
    const limiter = limiterSchema.parse(JSON.parse((await row("limiter")) ?? "{}"));
    const { taken, refusals, mostInAnHour } = limiter;
    return { taken, refused: refusals.length, mostInAnHour, banned: isBanned(limiter) };
  }),
);
model.stop();
await Promise.all(relays.map((relay) => relay.stop()));

const hours = (process.uptime() * plan.speed) / HOUR;
console.log(
  `${describePlan(plan)}\nIt took ${Math.round(process.uptime())} s, or ${hours.toFixed(1)} hours of the fast clock, and ${breaks} breaks.`,
);
const progress = [...received.values()].filter(({ isProgress }) => isProgress).length;
const notices = received.size - answers.length - progress;
const shared = answers.filter((each) => each.answers.length > 1);
const steered = shared.reduce((sum, each) => sum + each.answers.length - 1, 0);
console.log(`Faults: ${JSON.stringify(done)}. Notices to the admin: ${notices}. Progress messages: ${progress}.`);
console.log(`DMs that steered a run: ${steered}, in ${shared.length} of ${answers.length} answers.`);
console.log(`DMs whose run was cut off by a take-over and reported, not repeated: ${cutOff.size}.`);
console.table(counts);
if (limits.length > 0) console.table(limits);
if (Object.values(counts).some(({ lost, repeated }) => lost + repeated > 0) || limits.some(({ banned }) => banned)) {
  console.error(`FAILED. See soak.log, each relay's log and each home's log.jsonl in ${folder}`);
  process.exitCode = 1;
} else {
  // Not before, since the fast clock keeps reading a file there.
  process.on("exit", () => rmSync(folder, { recursive: true }));
}
