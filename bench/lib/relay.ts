import { setTimeout as sleep } from "node:timers/promises";
import { type EventTable, sqliteStorage } from "@didactyl/storage/sqlite";
import { type Child, startScript } from "./process.ts";

export interface RelayProcess {
  url: string;
  /** Reads the relay's database, so it works while the relay is down and is never capped. */
  stored: EventTable["query"];
  /** Reads what else the relay keeps in its database. */
  row(key: string): Promise<string | undefined>;
  /** Kills the relay, and after `downMs` starts it on the same port with the same events. */
  restart(downMs: number): Promise<void>;
  stop(): Promise<void>;
}

/** A relay in a process of its own, which takes events by or addressed to `keys`. */
export function startRelay(database: string, keys: string[]): Promise<RelayProcess> {
  return startRelayScript("./relay-process.js", database, keys);
}

/** Runs a relay whose arguments are its database, its port and `args`, and whose first line of output is its port. */
export async function startRelayScript(
  script: string,
  database: string,
  args: string[],
  onLine?: (line: string) => void,
): Promise<RelayProcess> {
  function isReady(line: string): boolean {
    onLine?.(line);
    return true;
  }
  const storage = sqliteStorage(database);
  const launch = (port: string): Child => startScript(script, [database, port, ...args], { isReady });
  let child = launch("0");
  const port = await child.ready;
  return {
    url: `ws://127.0.0.1:${port}`,
    stored: storage.events.query,
    row: (key) => storage.get(key),
    async restart(downMs) {
      await child.kill();
      await sleep(downMs);
      child = launch(port);
      await child.ready;
    },
    async stop() {
      await child.kill();
      storage.close();
    },
  };
}
