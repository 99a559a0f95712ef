// Watches the daemon's memory over 20,000 DMs in one thread, half of them in each protocol.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { daemon, started } from "./lib/contenders.ts";
import { finish, judge, quantile, residentMb, show } from "./lib/measure.ts";

const STAGES = 10;
const PER_STAGE = Number(process.argv[2] ?? 20_000) / STAGES;

const folder = mkdtempSync(join(tmpdir(), "didactyl-heap-"));
const HEAP_FILE = join(folder, "heap");
const NODE_OPTIONS = `--expose-gc --import ${new URL("./heap-probe.js", import.meta.url)}`;
const { asker, child } = await started(await daemon("didactyl", { NODE_OPTIONS, HEAP_FILE }));

async function liveMb(): Promise<number> {
  writeFileSync(HEAP_FILE, "");
  process.kill(child.pid, "SIGUSR2");
  for (;;) {
    await sleep(20);
    const written = readFileSync(HEAP_FILE, "utf8");
    if (written) return Number(written);
  }
}

const stages = [];
for (let stage = 1; stage <= STAGES; stage++) {
  const times: number[] = [];
  // Resident memory rises and falls with each full collection, so one reading would say little.
  const readings: number[] = [];
  while (times.length < PER_STAGE) {
    times.push(await asker.ask(times.length % 2 ? "nip04" : "nip17"));
    readings.push(residentMb(child.pid));
  }
  const [low, resident, high] = [Math.min(...readings), quantile(readings), Math.max(...readings)];
  stages.push({ name: `${stage * PER_STAGE} DMs`, low, resident, high, live: await liveMb(), p50: quantile(times) });
  console.error(stages.at(-1));
}
rmSync(folder, { recursive: true });

show("Resident memory (lowest, median, highest) and live heap (MB), and the round trip (ms)", stages);
// Bounded caches are still filling in the first stage.
for (const figure of ["resident", "live"] as const) {
  const [early, late] = [stages.slice(1, 4), stages.slice(-3)].map((part) => quantile(part.map((row) => row[figure])));
  judge(`${figure} memory, the last three stages against the second to fourth`, Number(late) / Number(early), 1.1);
}
finish();
