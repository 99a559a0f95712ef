import type { Clock } from "@didactyl/util";

/** Keeps time in a hidden tab. The page's own timer runs alongside, for while the worker has not loaded. */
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
    after(ms, run) {
      const id = ++lastId;
      pending.set(id, { run, timer: setTimeout(fire, ms, id) });
      worker.postMessage({ id, ms });
      return () => cancel(id);
    },
  };
}
