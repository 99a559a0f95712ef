import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoryStorage } from "@didactyl/nostr";
import { eventId } from "@didactyl/signer-interface";
import fc from "fast-check";
import Database from "libsql";
import { matchFilter } from "nostr-tools/filter";
import { build } from "tsup";
import { afterAll, afterEach, describe, expect, it, vi } from "vitest";
import { lockFile, sqliteStorage } from "./sqlite.ts";

const root = mkdtempSync(join(tmpdir(), "storage-"));
const freshPath = () => join(mkdtempSync(join(root, "a b#?%é")), "state.db");
afterAll(() => rmSync(root, { recursive: true }));
afterEach(() => void vi.useRealTimers());

const text = fc.string({ unit: fc.constantFrom("a", "\0", "\ud800", "\udc00", "🦕", '"', "\\"), maxLength: 4 });

describe("entries", () => {
  it("behave as in memory, also after reopening", async () => {
    const key = fc.string({ unit: fc.constantFrom("a", "B", "/", "%", "\0", "\x7f"), maxLength: 3 });
    const writes = fc.array(fc.dictionary(key, fc.option(text, { nil: undefined })));
    const reads = fc.array(fc.tuple(key, fc.record({ after: key, limit: fc.nat(4) }, { requiredKeys: [] })));
    const property = fc.asyncProperty(writes, reads, async (writes, reads) => {
      const [path, memory] = [freshPath(), memoryStorage()];
      const writer = sqliteStorage(path);
      await Promise.all(writes.flatMap((changes) => [writer.write(changes), memory.write(changes)]));
      writer.close();
      const reader = sqliteStorage(path);
      expect(await reader.list("")).toEqual(await memory.list(""));
      for (const [key, options] of reads) {
        expect(await reader.get(key)).toBe(await memory.get(key));
        expect(await reader.list(key, options)).toEqual(await memory.list(key, options));
      }
      reader.close();
    });
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  it("take all of a write or none, and nothing once closed", async () => {
    const storage = sqliteStorage(freshPath());
    await expect(storage.write({ a: "1", b: 1n as never })).rejects.toThrow();
    expect(await storage.list("")).toEqual([]);
    storage.close();
    await expect(storage.get("a")).rejects.toMatchObject({ code: "storage_closed" });
  });
});

describe("the file", () => {
  it("is readable by its owner only", async () => {
    const path = freshPath();
    sqliteStorage(path).close();
    chmodSync(path, 0o644);
    await sqliteStorage(path).write({ a: "1" });
    const modes = readdirSync(join(path, "..")).map((name) => statSync(join(path, "..", name)).mode & 0o777);
    expect(modes).toEqual([0o600, 0o600, 0o600]);
  });

  it.each([
    ["PRAGMA user_version = 2", /newer Didactyl/],
    ["PRAGMA application_id = 7", /another program/],
  ])("is refused after %s", (sql, message) => {
    const path = freshPath();
    sqliteStorage(path).close();
    new Database(path).exec(sql);
    expect(() => sqliteStorage(path)).toThrow(message);
  });

  it.each([
    ["other content", () => Buffer.from("no database".repeat(100))],
    ["nothing left", () => Buffer.alloc(0)],
    ["a single byte", () => Buffer.from("x")],
    ["a lost end", (bytes: Buffer) => bytes.subarray(0, bytes.length / 2)],
    ["an overwritten page", (bytes: Buffer) => bytes.fill(7, 4096, 8192)],
  ])("with %s is named and left alone", async (_, damage) => {
    const [sound, path] = [freshPath(), freshPath()];
    const storage = sqliteStorage(sound);
    await storage.write({ a: "1" });
    storage.close();
    copyFileSync(sound, path);
    const bytes = damage(readFileSync(path));
    writeFileSync(path, bytes);
    expect(() => sqliteStorage(path)).toThrow(`${path} is damaged`);
    expect(readFileSync(path).equals(bytes)).toBe(true);
  });

  it("keeps its writes and frees its lock when the process is killed", async () => {
    const outDir = join(import.meta.dirname, "../node_modules/.cache/killed");
    const entry = [join(import.meta.dirname, "sqlite.ts")];
    await build({ entry, outDir, format: "esm", external: ["libsql"], config: false, silent: true });
    const [path, lock] = [freshPath(), freshPath()];
    const script = `import { lockFile, sqliteStorage } from "./sqlite.js";
      lockFile(process.argv[2]); await sqliteStorage(process.argv[1]).write({ a: "1" });
      gc(); setTimeout(() => console.log("ready"), 1); process.stdin.resume();`;
    const child = spawn(process.execPath, ["--expose-gc", "--input-type=module", "-e", script, path, lock], {
      cwd: outDir,
    });
    await once(child.stdout, "data");
    expect(lockFile(lock)).toBeUndefined();
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(await sqliteStorage(path).get("a")).toBe("1");
    const release = lockFile(lock);
    expect(lockFile(lock)).toBeUndefined();
    release?.();
    expect(lockFile(lock)).toBeTypeOf("function");
  });
});

describe("events", () => {
  const [alice, bob] = ["a".repeat(64), "b".repeat(64)];
  const make = (fields: object) => {
    const event = { pubkey: alice, kind: 1, created_at: 10, tags: [], content: "", ...fields };
    return { ...event, id: eventId(event), sig: "0".repeat(128) };
  };
  const table = () => sqliteStorage(freshPath()).events;

  it("are found as nostr-tools would match them, in order", () => {
    const [pubkey, kind, time] = [
      fc.constantFrom(alice, bob),
      fc.constantFrom(1, 4, 7),
      fc.integer({ min: 1, max: 9 }),
    ];
    const value = fc.constantFrom("", "x", "X", "x\0y", "\ud800", "\udc00", "🦕", "1");
    const tags = fc.array(fc.tuple(fc.constantFrom("t", "T", "p", "title"), value, value), { maxLength: 4 });
    const all = fc.sample(fc.record({ pubkey, kind, created_at: time, tags, content: text }), {
      seed: 2,
      numRuns: 200,
    });
    const events = table();
    const stored = all.map(make).filter((event) => events.add(event) === "stored");
    stored.sort((a, b) => b.created_at - a.created_at || (a.id < b.id ? -1 : 1));
    expect(stored.length).toBeGreaterThan(150);
    const lists = { authors: fc.array(pubkey), kinds: fc.array(kind), "#t": fc.array(value), "#T": fc.array(value) };
    const ids = fc.subarray(stored.map(({ id }) => id));
    const filters = fc.record({ ...lists, ids, since: time, until: time, limit: fc.nat(20) }, { requiredKeys: [] });
    const property = fc.property(filters, (filter) => {
      expect(events.query(filter)).toEqual(stored.filter((event) => matchFilter(filter, event)).slice(0, filter.limit));
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });

  it.each([0, 3, 10_002, 30_078])("of kind %i keep the newest, then the lowest id", (kind) => {
    const [low, high] = ["x", "y"].map((content) => make({ kind, content })).sort((a, b) => (a.id < b.id ? -1 : 1));
    const [old, others] = [make({ kind, created_at: 9 }), make({ kind, pubkey: bob, created_at: 1 })];
    const events = table();
    const outcomes = [others, old, high, low, high, old, low].map((event) => events.add(event as never));
    expect(outcomes).toEqual(["stored", "stored", "stored", "stored", "outdated", "outdated", "duplicate"]);
    expect(events.query({})).toEqual([low, others]);
  });

  it("are deleted by their author only, and stay deleted", () => {
    const events = table();
    const [note, record, kept] = [
      make({}),
      ...["x", "y"].map((d) => make({ kind: 30_078, tags: [["d", d]] })),
    ] as const;
    const tags = [
      ["e", note.id],
      ["a", `30078:${alice}:x`],
    ];
    events.add(make({ kind: 5, pubkey: bob, tags }));
    for (const event of [note, record, kept]) expect(events.add(event as never)).toBe("stored");
    events.add(make({ kind: 5, pubkey: bob, tags, content: "again" }));
    expect(events.query({ authors: [alice] })).toHaveLength(3);
    const request = make({ kind: 5, tags });
    events.add(request);
    events.add(make({ kind: 5, tags: [["e", request.id]] }));
    expect([note, record].map((event) => events.add(event as never))).toEqual(["deleted", "deleted"]);
    expect(events.query({ kinds: [1, 30_078] })).toEqual([kept]);
    expect(events.add(make({ ...record, created_at: 11 }))).toBe("stored");
  });

  it("expire", () => {
    vi.useFakeTimers({ now: 99_000 });
    const [events, event] = [table(), make({ tags: [["expiration", "100"]] })];
    events.add(event);
    expect(events.query({})).toEqual([event]);
    vi.setSystemTime(100_000);
    expect([events.query({}), events.add(event)]).toEqual([[], "expired"]);
  });

  it("of guests take a bounded room and push out no others", () => {
    const path = freshPath();
    const { events, close } = sqliteStorage(path);
    const own = make({});
    events.add(own);
    for (let n = 0; n < 300; n++) {
      const tags = Array.from({ length: 30 }, (_, i) => ["t", `${n}-${i}`.repeat(20)]);
      events.add(make({ pubkey: bob, created_at: 100 + n, tags }), { guestBytes: 200_000 });
    }
    expect(events.query({ authors: [alice] })).toEqual([own]);
    expect(events.query({ limit: 1 })[0]?.created_at).toBe(399);
    close();
    expect(statSync(path).size).toBeLessThan(400_000);
  });
});
