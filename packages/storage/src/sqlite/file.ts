import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DidactylError, messageOf } from "@didactyl/util";

/** Makes the file if it is absent, for its owner alone. SQLite gives its side files the same mode. */
export function createPrivate(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // An existing file is not opened: closing any descriptor drops all of this process's POSIX locks on it.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
}

/** Makes the database and its side files the owner's alone again, as a copy or a restore may have opened them up. */
export function keepPrivate(path: string): void {
  for (const file of [path, `${path}-wal`, `${path}-shm`]) if (existsSync(file)) chmodSync(file, 0o600);
}

export function hasCode(error: unknown, ...prefixes: string[]): boolean {
  return error instanceof Error && "code" in error && prefixes.some((prefix) => String(error.code).startsWith(prefix));
}

export function damaged(path: string, reason: string): DidactylError {
  return new DidactylError(
    "storage_damaged",
    `${path} is damaged (${reason}). It was left as it is. Put a backup in its place, ` +
      "or move it and its -wal and -shm files elsewhere to start without what it held.",
  );
}

/** Turns a failure of SQLite or of the file system into an error that names the path and says what to do. */
export function explain(path: string, error: unknown): DidactylError {
  if (error instanceof DidactylError) return error;
  const reason = messageOf(error);
  if (hasCode(error, "SQLITE_CORRUPT", "SQLITE_NOTADB")) return damaged(path, reason);
  return new DidactylError(
    "storage_failed",
    `Cannot use ${path} (${reason}). Check that it is a file you may write to, and that the disk has room.`,
  );
}
