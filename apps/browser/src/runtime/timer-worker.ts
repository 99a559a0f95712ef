// Browsers hold back a hidden tab's timers by up to a minute, but not a worker's.
const timers = new Map<number, ReturnType<typeof setTimeout>>();

addEventListener("message", ({ data: { id, ms } }: MessageEvent<{ id: number; ms?: number }>) => {
  clearTimeout(timers.get(id));
  timers.delete(id);
  if (ms === undefined) return;
  const timer = setTimeout(() => postMessage(id), ms);
  timers.set(id, timer);
});

export {};
