import { type Clock, type LocalStorage, messageOf, timerSlot, type Warn } from "@didactyl/util";

/** An idle agent writes nothing, so it would not notice by itself that there is room again. */
const PROBE_MS = 5000;

export interface WatchedStorage {
  storage: LocalStorage;
  /** Why the last write failed, until one succeeds. */
  error(): string | undefined;
  stop(): void;
}

/** Notices when local storage stops taking writes, as on a full disk, and when it takes them again. */
export function watchStorage(inner: LocalStorage, clock: Clock, warn: Warn): WatchedStorage {
  const probe = timerSlot(clock);
  let error: string | undefined;
  let isStopped = false;

  const write: LocalStorage["write"] = async (changes, options) => {
    try {
      await inner.write(changes, options);
    } catch (cause) {
      if (isStopped) throw cause;
      if (!error) warn("storage", `Nothing can be stored, so all work waits. ${messageOf(cause)}`);
      error = messageOf(cause);
      if (!probe.isSet()) probe.set(PROBE_MS, () => write({ "meta/probe": String(clock.now()) }).catch(() => {}));
      throw cause;
    }
    // A write that changes nothing needs no room.
    if (Object.values(changes).some((value) => value !== undefined)) error = undefined;
  };

  return {
    storage: { write, get: (key) => inner.get(key), list: (prefix, options) => inner.list(prefix, options) },
    error: () => error,
    stop() {
      isStopped = true;
      probe.clear();
    },
  };
}
