export type { AddOutcome, EventFilter, EventTable } from "./sqlite/events.ts";
export { lockFile } from "./sqlite/lock.ts";
export { sqliteStorage } from "./sqlite/storage.ts";
