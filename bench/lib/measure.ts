// Processes are measured from outside, through Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** User and system time of all threads, so garbage collection and compilation count. */
export function cpuMs(pid: number): number {
  const ns = (task: string): number => Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + ns(task), 0) / 1e6;
}

export function residentMb(pid: number): number {
  return (Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
}

/** Waits until the process sleeps, so that what it does after an answer does not slow the next one measured. */
export async function untilAsleep(pid: number): Promise<void> {
  do await sleep(1);
  while (readFileSync(`/proc/${pid}/stat`, "utf8").includes(") R "));
}

export function quantile(values: number[], share = 0.5): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? Number.NaN;
}

const rounded = (value: number): number => Number(value.toPrecision(3));

export function show(title: string, rows: { name: string }[]): void {
  const cells = (row: object): object =>
    Object.fromEntries(
      Object.entries(row).map(([key, cell]) => [key, typeof cell === "number" ? rounded(cell) : cell]),
    );
  console.log(`\n${title}`);
  console.table(Object.fromEntries(rows.map(({ name, ...row }) => [name, cells(row)])));
}

/** Prints a figure beside its target. A miss fails the run. */
export function judge(name: string, value: number, atMost: number): void {
  const isMet = value <= atMost;
  console.log(
    `${isMet ? "met " : "MISS"}  ${name}: ${Number.isInteger(value) ? value : rounded(value)} (target ${atMost})`,
  );
  if (!isMet) process.exitCode = 1;
}

/** Prints which machine this is, and exits, which also ends the servers and child processes. */
export function finish(): never {
  const load = loadavg()[0]?.toFixed(1);
  console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, load average ${load}`);
  process.exit();
}
