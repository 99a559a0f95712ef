import { resolve } from "node:path";
import Database from "libsql";
import { createPrivate, explain, hasCode } from "./file.ts";

// Keeps the connections referenced: one that was garbage-collected would release its lock.
const held = new Set<Database.Database>();

/**
 * Takes an operating system lock, which ends with the process however it dies.
 * Gives the function that releases it, or `undefined` if it is held. `path` must serve no other purpose.
 *
 * @example
 * const release = lockFile("data/agent.lock");
 * if (!release) throw new Error("Another process is using this folder.");
 */
export function lockFile(path: string): (() => void) | undefined {
  const file = resolve(path);
  let connection: Database.Database | undefined;
  try {
    createPrivate(file);
    connection = new Database(file);
    // The short wait settles a tie between two that start at once, so that one of them wins.
    connection.exec("PRAGMA busy_timeout = 100; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    connection?.close();
    if (hasCode(error, "SQLITE_BUSY")) return undefined;
    throw explain(file, error);
  }
  const holder = connection;
  held.add(holder);
  return () => {
    if (!held.delete(holder)) return;
    holder.exec("ROLLBACK");
    holder.close();
  };
}
