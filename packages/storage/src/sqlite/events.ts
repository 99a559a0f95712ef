import type { NostrEvent } from "@didactyl/signer-interface";
import type { Connection } from "./database.ts";

/** A NIP-01 filter. Only tags with a one-letter name can be searched. */
export interface EventFilter {
  ids?: string[];
  authors?: string[];
  kinds?: number[];
  since?: number;
  until?: number;
  limit?: number;
  [tag: `#${string}`]: string[] | undefined;
}

/** Why an event was or was not kept. `outdated`: its address has a newer one. `deleted`: its author withdrew it. */
export type AddOutcome = "stored" | "ephemeral" | "duplicate" | "outdated" | "deleted" | "expired";

/** Events as a relay keeps them. It checks no signature. */
export interface EventTable {
  /**
   * Stores an event, by NIP-01, NIP-09 and NIP-40. Pass `guestBytes` for a stranger's event: all such events share
   * about that much disk, and the earliest to arrive are dropped to make room.
   */
  add(event: NostrEvent, options?: { guestBytes?: number }): AddOutcome;
  /** Newest first, and the lowest id first within one second. */
  query(filter: EventFilter): NostrEvent[];
}

// Addresses and tag values are JSON strings, because SQLite's text keeps neither a NUL nor a lone surrogate.
export const EVENT_SCHEMA = `
  CREATE TABLE IF NOT EXISTS events (
    arrival INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, pubkey TEXT NOT NULL, kind INTEGER NOT NULL,
    created_at INTEGER NOT NULL, address TEXT, expires_at INTEGER, guest_bytes INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS events_by_time ON events (created_at);
  CREATE INDEX IF NOT EXISTS events_by_author ON events (pubkey, kind, created_at);
  CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, created_at);
  CREATE UNIQUE INDEX IF NOT EXISTS events_by_address ON events (address) WHERE address IS NOT NULL;
  CREATE INDEX IF NOT EXISTS events_by_expiry ON events (expires_at) WHERE expires_at IS NOT NULL;
  CREATE INDEX IF NOT EXISTS events_of_guests ON events (arrival) WHERE guest_bytes > 0;
  CREATE TABLE IF NOT EXISTS tags (name TEXT, value TEXT, arrival INTEGER, PRIMARY KEY (name, value, arrival)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS tags_by_event ON tags (arrival);
  CREATE TABLE IF NOT EXISTS guests AS SELECT 0 AS bytes;
  CREATE TRIGGER IF NOT EXISTS event_added AFTER INSERT ON events WHEN new.guest_bytes > 0 BEGIN
    UPDATE guests SET bytes = bytes + new.guest_bytes;
  END;
  CREATE TRIGGER IF NOT EXISTS event_removed AFTER DELETE ON events BEGIN
    DELETE FROM tags WHERE arrival = old.arrival;
    UPDATE guests SET bytes = bytes - old.guest_bytes;
  END`;

const DELETION = 5;
/** What an event and a tag take in rows and indexes, beyond their text. */
const EVENT_OVERHEAD_BYTES = 512;
const TAG_OVERHEAD_BYTES = 64;

const now = (): number => Math.floor(Date.now() / 1000);
const quoted = (text: string): string => JSON.stringify(text);

export function createEventTable(database: Connection): EventTable {
  /** Whether a stored deletion request (NIP-09) by its author names this event, so that it may not come back. */
  function wasDeleted(event: NostrEvent, address: string | null): boolean {
    const requested = (name: string, value: string, since: number): boolean =>
      database.rows(
        `SELECT 1 FROM tags CROSS JOIN events USING (arrival)
         WHERE name = ? AND value = ? AND kind = ${DELETION} AND pubkey = ? AND created_at >= ? LIMIT 1`,
        name,
        value,
        event.pubkey,
        since,
      ).length > 0;
    if (event.kind === DELETION) return false;
    return requested("e", quoted(event.id), 0) || (address !== null && requested("a", address, event.created_at));
  }

  function applyDeletion({ tags, pubkey, created_at }: NostrEvent): void {
    for (const [name, value = ""] of tags) {
      if (name === "e" && /^[0-9a-f]{64}$/.test(value)) {
        database.run(`DELETE FROM events WHERE id = ? AND pubkey = ? AND kind != ${DELETION}`, value, pubkey);
      } else if (name === "a") {
        const sql = "DELETE FROM events WHERE address = ? AND pubkey = ? AND created_at <= ?";
        database.run(sql, quoted(value), pubkey, created_at);
      }
    }
  }

  function insert(event: NostrEvent, address: string | null, guestBytes: number | undefined): void {
    const json = JSON.stringify(event);
    const tags = event.tags.flatMap(([name = "", value]) =>
      /^[a-zA-Z]$/.test(name) && value !== undefined ? [[name, quoted(value)] as const] : [],
    );
    let cost = 0;
    if (guestBytes !== undefined) {
      // An address and a tag's value are each kept twice more: in a row and in an index.
      cost = EVENT_OVERHEAD_BYTES + Buffer.byteLength(json) + 2 * Buffer.byteLength(address ?? "");
      for (const [, value] of tags) cost += TAG_OVERHEAD_BYTES + 2 * Buffer.byteLength(value);
      while (database.rows("SELECT 1 FROM guests WHERE bytes > max(0, ?)", guestBytes - cost).length > 0) {
        database.run("DELETE FROM events WHERE arrival = (SELECT min(arrival) FROM events WHERE guest_bytes > 0)");
      }
    }
    const { id, pubkey, kind, created_at } = event;
    const row = [id, pubkey, kind, created_at, address, expiryOf(event), cost, json];
    database.run("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
    for (const tag of tags) {
      database.run("INSERT OR IGNORE INTO tags SELECT ?, ?, arrival FROM events WHERE id = ?", ...tag, id);
    }
  }

  return {
    add(event, { guestBytes } = {}) {
      if ((expiryOf(event) ?? Infinity) <= now()) return "expired";
      if (event.kind >= 20_000 && event.kind < 30_000) return "ephemeral";
      return database.transaction((): AddOutcome => {
        database.run("DELETE FROM events WHERE expires_at <= ?", now());
        if (database.rows("SELECT 1 FROM events WHERE id = ?", event.id).length > 0) return "duplicate";
        const address = addressOf(event);
        if (wasDeleted(event, address)) return "deleted";
        if (address !== null) {
          const newer = "SELECT 1 FROM events WHERE address = ?1 AND (created_at > ?2 OR created_at = ?2 AND id < ?3)";
          if (database.rows(newer, address, event.created_at, event.id).length > 0) return "outdated";
          database.run("DELETE FROM events WHERE address = ?", address);
        }
        if (event.kind === DELETION) applyDeletion(event);
        insert(event, address, guestBytes);
        return "stored";
      });
    },

    query(filter) {
      const conditions: string[] = [];
      const parameters: (string | number)[] = [];
      const where = (condition: string, ...values: (string | number)[]): void => {
        conditions.push(condition);
        parameters.push(...values);
      };
      // A list is one JSON parameter, so that few distinct statements are prepared.
      const IN_LIST = "IN (SELECT value FROM json_each(?))";
      where("(expires_at IS NULL OR expires_at > ?)", now());
      if (filter.ids) where(`id ${IN_LIST}`, JSON.stringify(filter.ids));
      if (filter.authors) where(`pubkey ${IN_LIST}`, JSON.stringify(filter.authors));
      if (filter.kinds) where(`kind ${IN_LIST}`, JSON.stringify(filter.kinds));
      if (filter.since !== undefined) where("created_at >= ?", filter.since);
      if (filter.until !== undefined) where("created_at <= ?", filter.until);
      for (const [key, values] of Object.entries(filter)) {
        if (!key.startsWith("#") || !Array.isArray(values)) continue;
        const hasTag = `name = ? AND value ${IN_LIST}`;
        // A key's DMs of the last days are found sooner by their date than among all that ever named it.
        const tagged =
          key === "#p" && filter.kinds && filter.since
            ? `EXISTS (SELECT 1 FROM tags WHERE tags.arrival = events.arrival AND ${hasTag})`
            : `arrival IN (SELECT arrival FROM tags WHERE ${hasTag})`;
        where(tagged, key.slice(1), JSON.stringify(values.map(quoted)));
      }
      const sql = `SELECT json FROM events WHERE ${conditions.join(" AND ")} ORDER BY created_at DESC, id LIMIT ?`;
      return database.rows<[string]>(sql, ...parameters, filter.limit ?? -1).map(([json]) => JSON.parse(json));
    },
  };
}

function addressOf({ kind, pubkey, tags }: NostrEvent): string | null {
  if (kind === 0 || kind === 3 || (kind >= 10_000 && kind < 20_000)) return quoted(`${kind}:${pubkey}:`);
  if (kind < 30_000 || kind >= 40_000) return null;
  return quoted(`${kind}:${pubkey}:${tags.find(([name]) => name === "d")?.[1] ?? ""}`);
}

/** NIP-40. A tag that holds no time is ignored. */
function expiryOf({ tags }: NostrEvent): number | null {
  const value = tags.find(([name]) => name === "expiration")?.[1] ?? "";
  return /^\d{1,15}$/.test(value) ? Number(value) : null;
}
