import type { Clock } from "@didactyl/util";

/** Keeps time in a hidden tab. The page's own timer runs alongside, for while the worker has not loaded. */
export function workerClock(): Clock {
  const worker = new Worker(new URL("./timer-worker.ts", import.meta.url), { type: "module" });
  const due = new Map<number, () => void>();
  let lastId = 0;
  worker.onmessage = ({ data }: MessageEvent<number>) => due.get(data)?.();
  return {
    now: () => Date.now(),
    after(ms, run) {
      const id = ++lastId;
      function cancel(): void {
        clearTimeout(timer);
        if (due.delete(id)) worker.postMessage({ id });
      }
      function fire(): void {
        cancel();
        run();
      }
      const timer = setTimeout(fire, ms);
      due.set(id, fire);
      worker.postMessage({ id, ms });
      return cancel;
    },
  };
}
