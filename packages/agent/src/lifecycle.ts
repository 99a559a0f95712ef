import { DidactylError, messageOf } from "@didactyl/util";
import { stoppedError } from "./channels/api.ts";
import type { Emit } from "./events.ts";

/** What is handed to it is run last first, at the stop or when a later step of the start fails. */
export type OnStop = (cleanup: () => unknown) => void;

/** Something that starts once and stops once. */
export interface Lifecycle<Started> {
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Throws before the start. After the stop, what it gives can still be read. */
  started(): Started;
  /** Throws after the stop too. */
  running(): Started;
}

/** `whenStarted` is the last step of the start, at which `started` works already. */
export function createLifecycle<Started>(
  emit: Emit,
  open: (onStop: OnStop) => Promise<Started>,
  whenStarted?: (started: Started, onStop: OnStop) => void,
): Lifecycle<Started> {
  const cleanups: (() => unknown)[] = [];
  const onStop: OnStop = (cleanup) => void cleanups.push(cleanup);
  let starting: Promise<void> | undefined;
  let stopping: Promise<void> | undefined;
  let value: Started | undefined;

  function started(): Started {
    if (value) return value;
    throw new DidactylError("not_started", "Call start() first, and wait for it.");
  }

  async function cleanUp(): Promise<void> {
    for (const cleanup of cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        emit("warning", { code: "stop", message: messageOf(error) });
      }
    }
  }

  async function start(): Promise<void> {
    try {
      value = await open(onStop);
      whenStarted?.(value, onStop);
    } catch (error) {
      await cleanUp();
      throw error;
    }
  }

  return {
    started,
    running() {
      if (stopping) throw stoppedError();
      return started();
    },
    async start() {
      if (stopping) throw stoppedError();
      starting ??= start();
      await starting;
    },
    async stop() {
      stopping ??= (starting ?? Promise.resolve()).then(cleanUp, () => {});
      await stopping;
    },
  };
}
