import type { Clock } from "@didactyl/util";

/**
 * A clock whose timers are on time in a hidden tab, where browsers delay them. Each timer is set both in a worker,
 * which is not delayed, and in the page, in case the worker has not loaded. The first to fire cancels the other.
 */
export function workerClock(): Clock {
  const worker = new Worker(new URL("./timer-worker.ts", import.meta.url), { type: "module" });
  const pending = new Map<number, { run(): void; timer: ReturnType<typeof setTimeout> }>();
  let lastId = 0;
  function cancel(id: number): void {
    clearTimeout(pending.get(id)?.timer);
    if (pending.delete(id)) worker.postMessage({ id });
  }
  function fire(id: number): void {
    const run = pending.get(id)?.run;
    cancel(id);
    run?.();
  }
  worker.onmessage = ({ data }: MessageEvent<number>) => fire(data);
  return {
    now: () => Date.now(),
    elapsed: () => performance.now(),
    after(ms, run) {
      const id = ++lastId;
      pending.set(id, { run, timer: setTimeout(fire, ms, id) });
      worker.postMessage({ id, ms });
      return () => cancel(id);
    },
  };
}
