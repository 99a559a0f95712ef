const never = () => new Promise(() => {});

/**
 * One process's view of the storage, the network and the clock. `crashAt` arms a crash at a later write or frame.
 * From then on nothing that the process does has an effect and nothing reaches it, as after SIGKILL.
 */
export function life({ storage, WebSocket, clock, random }, onCrash) {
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
      cleanups.add(() => this.close());
    }
    send(text) {
      step("frame", () => super.send(text));
    }
    addEventListener(type, listener) {
      super.addEventListener(type, (event) => dead || listener(event));
    }
  }

  return {
    step,
    crashAt(kind, steps) {
      fuse ??= { kind, steps };
    },
    disarm() {
      fuse = null;
    },
    WebSocket: MortalSocket,
    storage: {
      get: (key) => step("read", () => storage.get(key)),
      list: (prefix, options) => step("read", () => storage.list(prefix, options)),
      write: (changes) => step("write", () => storage.write(changes)),
    },
    clock: {
      now: clock.now,
      after(ms, run) {
        if (dead) return () => {};
        const cancel = clock.after(ms, run);
        cleanups.add(cancel);
        return cancel;
      },
    },
  };
}
