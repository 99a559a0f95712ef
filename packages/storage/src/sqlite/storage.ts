import type { LocalStorage } from "@didactyl/util";
import { openDatabase } from "./database.ts";
import { createEventTable, EVENT_SCHEMA, type EventTable } from "./events.ts";

// Keys are bytes and values are JSON strings, because SQLite's text keeps neither a NUL nor a lone surrogate.
const ENTRY_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value TEXT NOT NULL)";
const PAST_EVERY_CHARACTER = Buffer.of(0xff);

/**
 * Local storage and a relay's events in one SQLite file. A file that cannot be read is refused and left as it is.
 *
 * @example
 * const storage = sqliteStorage("data/agent.db");
 * await storage.write({ "notes/first": "Hello" });
 * const notes = await storage.list("notes/"); // [["notes/first", "Hello"]]
 * storage.close();
 */
export function sqliteStorage(path: string): LocalStorage & { events: EventTable; close(): void } {
  const database = openDatabase(path, `${ENTRY_SCHEMA}; ${EVENT_SCHEMA}`);
  return {
    events: createEventTable(database),
    close: database.close,
    async get(key) {
      const row = database.row<[string]>("SELECT value FROM entries WHERE key = ?", Buffer.from(key));
      return row && JSON.parse(row[0]);
    },
    async list(prefix, { after = "", limit = -1 } = {}) {
      const rows = database.rows<[Uint8Array, string]>(
        "SELECT key, value FROM entries WHERE key >= ? AND key < ? ORDER BY key LIMIT ?",
        Buffer.from(after < prefix ? prefix : `${after}\0`),
        Buffer.concat([Buffer.from(prefix), PAST_EVERY_CHARACTER]),
        Number.isFinite(limit) ? limit : -1,
      );
      return rows.map(([key, value]) => [Buffer.from(key).toString(), JSON.parse(value)]);
    },
    async write(changes, { durable } = {}) {
      database.transaction(() => {
        for (const [key, value] of Object.entries(changes)) {
          if (value === undefined) database.run("DELETE FROM entries WHERE key = ?", Buffer.from(key));
          else {
            database.run(
              "INSERT INTO entries VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
              Buffer.from(key),
              JSON.stringify(value),
            );
          }
        }
      }, durable);
    },
  };
}
