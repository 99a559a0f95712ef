// Runs the built daemon beside the baselines: start, idle memory, round trip and CPU. Usage: compare [ROUNDS]
import { setTimeout as sleep } from "node:timers/promises";
import { baseline, daemon, race, started } from "./lib/contenders.ts";
import { finish, judge, quantile, residentMb, show } from "./lib/measure.ts";

const ROUNDS = Number(process.argv[2] ?? 300);
const STARTS = 21;
const IDLE_MS = 10_000;
/** The baselines keep ten exchanges. Resetting the daemon's thread after this many gives it the same average length. */
const SHORT_THREAD = 20;
/** More exchanges than the default thread holds before its older half is summarised. */
const FULL_THREAD = 500;

const contenders = [
  await daemon("didactyl"),
  await baseline("plain"),
  await baseline("ai-sdk"),
  await baseline("bundled"),
];

function judgeRatio<Row>(name: string, [ours, plain]: Row[], figure: (row: Row) => number, atMost: number): void {
  if (ours && plain) judge(`${name}, against plain`, figure(ours) / figure(plain), atMost);
}

const starts = contenders.map((): number[] => []);
for (let round = 0; round < STARTS; round++) {
  for (const [at, contender] of contenders.entries()) {
    const began = performance.now();
    const { child } = await started(contender);
    starts[at]?.push(performance.now() - began);
    await child.kill("SIGTERM");
  }
}
const bots = await Promise.all(contenders.map(started));
await sleep(IDLE_MS);
const atRest = bots.map(({ name, child }, at) => ({
  name,
  "first start": starts[at]?.[0],
  start: quantile(starts[at] ?? []),
  idle: residentMb(child.pid),
}));
show("Start to ready (ms) and resident memory (MB)", atRest);
judgeRatio("start to ready", atRest, ({ start }) => start, 2);
judgeRatio("idle memory", atRest, ({ idle }) => idle, 1.5);

const firsts = [];
for (const { name, asker, model } of bots) {
  firsts.push({ name, ms: await asker.ask("nip17"), characters: String(model.lastRequest().length) });
}
show("The first DM (NIP-17) and its request", firsts);
judge("characters in the first request", Number(firsts[0]?.characters), 8000);

const PROTOCOLS = ["nip04", "nip17"] as const;
for (const protocol of PROTOCOLS) await race(bots, protocol, ROUNDS / 2, SHORT_THREAD);

for (const threadLength of [SHORT_THREAD, undefined]) {
  if (!threadLength) await race(bots.slice(0, 1), "nip04", FULL_THREAD);
  for (const protocol of PROTOCOLS) {
    const laps = await race(bots, protocol, ROUNDS, threadLength);
    show(`${protocol}, ${threadLength ? "short" : "full"} thread: round trip and CPU per DM (ms)`, laps);
    judgeRatio("round trip p50", laps, ({ p50 }) => p50, 0.4);
    judgeRatio("CPU per DM", laps, ({ cpu }) => cpu, 0.4);
  }
}
show(
  "Resident memory after the last DM (MB)",
  bots.map(({ name, child }) => ({ name, resident: residentMb(child.pid) })),
);
finish();
