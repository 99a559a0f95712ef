import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import timerPromises from "node:timers/promises";

/** Processes that are given the same `start` and `speed` agree on the time. */
export interface ClockSetting {
  /** The moment, in real milliseconds since 1970, at which the fast clock and the real one agree. */
  start: number;
  speed: number;
  /** A file with the milliseconds that the whole world has skipped. */
  skippedFile: string;
  /** A file with the milliseconds by which the wall clock is wrong. Timers and `performance.now` do not follow it. */
  errorFile?: string;
}

const POLL_MS = 20;
const realElapsed = performance.now.bind(performance);

/** Sets one of the files of a `ClockSetting`. Other processes follow within `POLL_MS`. */
export function writeOffset(file: string, ms: number): void {
  writeFileSync(`${file}.new`, String(ms));
  renameSync(`${file}.new`, file);
}

/** Makes `Date` run fast in this process. */
export function speedUpDate({ start, speed, skippedFile, errorFile }: ClockSetting): void {
  const offsetIn = (file?: string): number => (file ? Number(readFileSync(file, "utf8")) : 0);
  let offsetMs = 0;
  const read = (): void => {
    offsetMs = offsetIn(skippedFile) + offsetIn(errorFile);
  };
  read();
  setInterval(read, POLL_MS).unref();
  const now = (): number => Math.floor(start + (performance.timeOrigin + realElapsed() - start) * speed + offsetMs);
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  });
}

/** Makes timers and `performance.now` run fast in this process. */
export function speedUpTimers({ speed }: ClockSetting): void {
  /** The same function, with the delay in its argument number `index` shortened. */
  const faster = <Timer extends object>(timer: Timer, index: number): Timer =>
    new Proxy(timer, {
      apply(target, self, args: unknown[]) {
        args[index] = Math.ceil(Number(args[index] ?? 0) / speed);
        return Reflect.apply(target as () => unknown, self, args);
      },
    });
  const fast = { setTimeout: faster(setTimeout, 1), setInterval: faster(setInterval, 1) };
  for (const owner of [globalThis, timers]) Object.assign(owner, fast);
  timerPromises.setTimeout = faster(timerPromises.setTimeout, 0);
  AbortSignal.timeout = faster(AbortSignal.timeout, 0);
  performance.now = () => realElapsed() * speed;
  syncBuiltinESMExports();
}
