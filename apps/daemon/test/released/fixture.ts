// A home is kept as home.json, which holds its text files, and a gzipped copy of each file in data/.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Database from "libsql";

/** Where the home stood when it was recorded. */
export const RECORDED_AT = "/tmp/didactyl-released";

/** The recorded formats in a folder. */
export const formatsIn = (folder) => readdirSync(folder).filter((name) => /^\d+$/.test(name));

/** The folder for the format that DIDACTYL_FORMAT names. A recording is never replaced. */
export function newFormatIn(folder) {
  const format = process.env.DIDACTYL_FORMAT ?? "";
  if (!/^\d+$/.test(format)) throw new Error("Set DIDACTYL_FORMAT to the number of the format to record.");
  if (existsSync(join(folder, format))) throw new Error(`Format ${format} is recorded already.`);
  return join(folder, format);
}

export function packHome(home, fixture) {
  const texts = {};
  mkdirSync(join(fixture, "data"), { recursive: true });
  for (const name of readdirSync(home, { recursive: true }).sort()) {
    if (!statSync(join(home, name)).isFile()) continue;
    const bytes = readFileSync(join(home, name));
    if (dirname(name) === "data") writeFileSync(join(fixture, `${name}.gz`), gzipSync(bytes, { level: 9 }));
    else texts[name] = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  }
  writeFileSync(join(fixture, "home.json"), `${JSON.stringify(texts, null, 2)}\n`);
}

export const textsOf = (fixture) => JSON.parse(readFileSync(join(fixture, "home.json"), "utf8"));

export function unpackHome(fixture, home) {
  function write(name, content) {
    mkdirSync(dirname(join(home, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(home, name), content, { mode: 0o600 });
  }
  for (const [name, text] of Object.entries(textsOf(fixture))) write(name, text);
  for (const name of readdirSync(join(fixture, "data")))
    write(join("data", name.replace(/\.gz$/, "")), gunzipSync(readFileSync(join(fixture, "data", name))));

  // Foreign files are marked by their absolute paths, and each test has its home somewhere else.
  const file = readdirSync(join(home, "data")).find((name) => name.endsWith(".db"));
  const database = new Database(join(home, "data", file));
  database
    .prepare("UPDATE entries SET value = replace(value, ?, ?) WHERE instr(value, ?)")
    .run(RECORDED_AT, realpathSync(home), RECORDED_AT);
  database.close();
}

export const eventsOf = (fixture) =>
  readFileSync(join(fixture, "events.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
