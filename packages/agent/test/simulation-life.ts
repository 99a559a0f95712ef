const never = () => new Promise(() => {});

/**
 * One process's view of the storage, the network and the clock. `crashAt` arms a crash at a later write or frame.
 * From then on nothing that the process does has an effect and nothing reaches it, as after SIGKILL. `machine` has
 * what outlives the process: its storage, how far its wall clock is off, and whether its disk is full.
 */
export function life({ machine, WebSocket, clock, random }, onCrash) {
  const { storage } = machine;
  const sockets = new Set();
  /** While it sleeps: what is to happen once it wakes. */
  let deferred = null;
  let sleptMs = 0;
  const whenAwake = (run) => (deferred ? deferred.push(run) : dead || run());
  const elapsed = () => clock.elapsed() - sleptMs;
  const cleanups = new Set();
  let fuse = null;
  let dead = false;

  /** Does `effect` if alive. A crash falls on either side of it, so it can happen without the process knowing. */
  function step(kind, effect) {
    if (dead) return never();
    if (fuse?.kind !== kind || --fuse.steps > 0) return effect();
    if (random() < 0.5) effect();
    dead = true;
    for (const cleanup of cleanups) cleanup();
    onCrash(kind);
    return never();
  }

  class MortalSocket extends WebSocket {
    constructor(url) {
      super(dead ? "wss://nowhere.example" : url);
      sockets.add(this);
      cleanups.add(() => this.close());
    }
    send(text) {
      step("frame", () => super.send(text));
    }
    addEventListener(type, listener) {
      super.addEventListener(type, (event) => whenAwake(() => listener(event)));
    }
  }

  return {
    step,
    crashAt(kind, steps) {
      fuse ??= { kind, steps };
    },
    /** A suspended machine loses its connections, and its timers stand still. A stopped process keeps both going. */
    sleep(ms, isSuspended) {
      if (deferred) return;
      deferred = [];
      if (isSuspended) for (const socket of sockets) socket.close();
      clock.after(ms, () => {
        if (isSuspended) sleptMs += ms;
        const due = deferred;
        deferred = null;
        due.forEach(whenAwake);
      });
    },
    disarm() {
      fuse = null;
    },
    WebSocket: MortalSocket,
    storage: {
      get: (key) => step("read", () => storage.get(key)),
      list: (prefix, options) => step("read", () => storage.list(prefix, options)),
      write: async (changes) => {
        if (machine.isDiskFull && !dead) throw new Error("The disk is full.");
        return step("write", () => storage.write(changes));
      },
    },
    clock: {
      now: () => clock.now() + machine.clockErrorMs,
      elapsed,
      after(ms, run) {
        if (dead) return () => {};
        const dueAt = elapsed() + ms;
        let isCancelled = false;
        const fire = () => {
          if (isCancelled) return;
          if (elapsed() < dueAt) cancelTimer = clock.after(dueAt - elapsed(), () => whenAwake(fire));
          else cleanups.delete(cancel) && run();
        };
        let cancelTimer = clock.after(ms, () => whenAwake(fire));
        function cancel() {
          isCancelled = true;
          cleanups.delete(cancel);
          cancelTimer();
        }
        cleanups.add(cancel);
        return cancel;
      },
    },
  };
}

export const newMachine = (storage) => ({ storage, clockErrorMs: 0, isDiskFull: false });
