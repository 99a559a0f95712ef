import { existsSync, rmSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { DidactylError } from "@didactyl/util";
import Database from "libsql";
import { createPrivate, damaged, explain, keepPrivate } from "./file.ts";

const FORMAT_VERSION = 1;
/** "Dida" in ASCII. It tells our files from other programs' databases. */
const APPLICATION_ID = 0x44696461;

type Parameter = string | number | Uint8Array | null;

export interface Connection {
  run(sql: string, ...parameters: Parameter[]): void;
  rows<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row[];
  /** The first row. Much cheaper than `rows`, which makes a native cursor. */
  row<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Row | undefined;
  /** With `durable`, the commit waits until the disk has it. */
  transaction<Result>(work: () => Result, durable?: boolean): Result;
  close(): void;
}

/** Opens the database at `path`, and gives a new one the tables of `schema`. */
export function openDatabase(path: string, schema: string): Connection {
  const file = resolve(path);
  const existed = existsSync(file);
  try {
    // SQLite would take a file of one byte or none for a new one, and write over it and its WAL.
    if (existed && statSync(file).size <= 1) throw damaged(file, "it is cut short");
    createPrivate(file);
    const isNew = inspect(file) === "new";
    keepPrivate(file);
    const database = new Database(file);
    // With WAL, NORMAL loses nothing when the process dies and never corrupts the file. Only a power cut can
    // undo the latest commits. FULL waits for the disk, so it is used only for the writes that ask for it.
    database.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    if (isNew) {
      database.exec(`BEGIN IMMEDIATE; ${schema};
        PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT_VERSION}; COMMIT`);
    }
    return connect(file, database);
  } catch (error) {
    // A full disk can leave our new file empty, and the next attempt would take that for damage.
    if (!existed && existsSync(file) && statSync(file).size === 0) rmSync(file, { force: true });
    throw explain(file, error);
  }
}

/** Throws unless the file is new or ours and sound. Read-only, since closing a writer folds the WAL into the file. */
function inspect(file: string): "new" | "sound" {
  const reader = new Database(`${pathToFileURL(file).href}?mode=ro`);
  const first = (sql: string): unknown => (reader.prepare(sql).raw().get() as unknown[])[0];
  try {
    reader.exec("PRAGMA busy_timeout = 5000; SELECT 1 FROM sqlite_schema");
    const version = Number(first("PRAGMA user_version"));
    if (version === 0 && first("SELECT count(*) FROM sqlite_schema") === 0) return "new";
    if (first("PRAGMA application_id") !== APPLICATION_ID) {
      throw new DidactylError(
        "storage_foreign",
        `${file} is another program's database. Move it, or use another path.`,
      );
    }
    if (version > FORMAT_VERSION) {
      throw new DidactylError(
        "storage_too_new",
        `${file} was written by a newer Didactyl (format ${version}; this one reads ${FORMAT_VERSION}). Upgrade Didactyl.`,
      );
    }
    if (first("SELECT group_concat(quick_check) FROM pragma_quick_check(1)") !== "ok") {
      throw damaged(file, "it fails SQLite's own check");
    }
    return "sound";
  } finally {
    reader.close();
  }
}

function connect(file: string, database: Database.Database): Connection {
  const statements = new Map<string, Database.Statement<unknown[]>>();
  let closed = false;
  let isSynced = false;

  function guarded<Result>(work: () => Result): Result {
    if (closed) throw new DidactylError("storage_closed", `${file} was used after it was closed.`);
    try {
      return work();
    } catch (error) {
      throw explain(file, error);
    }
  }

  function prepared(sql: string, givesRows: boolean): Database.Statement<unknown[]> {
    let statement = statements.get(sql);
    if (!statement) {
      statement = givesRows ? database.prepare(sql).raw() : database.prepare(sql);
      statements.set(sql, statement);
    }
    return statement;
  }

  // Parameters go as one array: libsql takes a lone buffer or null for an object of named ones.
  const run: Connection["run"] = (sql, ...parameters) => void guarded(() => prepared(sql, false).run(parameters));

  return {
    run,
    rows: <Row>(sql: string, ...parameters: Parameter[]) => guarded(() => prepared(sql, true).all(parameters) as Row[]),
    row: <Row>(sql: string, ...parameters: Parameter[]) =>
      guarded(() => prepared(sql, true).get(parameters) as Row | undefined),
    transaction(work, durable = false) {
      if (durable !== isSynced) guarded(() => database.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}`));
      isSynced = durable;
      run("BEGIN IMMEDIATE");
      try {
        const result = work();
        run("COMMIT");
        return result;
      } catch (error) {
        if (database.inTransaction) run("ROLLBACK");
        throw error;
      }
    },
    close() {
      if (closed) return;
      // libsql keeps the file open until its statements are collected, so the WAL is folded in here.
      guarded(() => database.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
      closed = true;
      statements.clear();
      database.close();
    },
  };
}
