// Compares the round trip of a daemon that has the usual state with that of one that has ten times as much.
import { equal } from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { sqliteStorage } from "@didactyl/storage/sqlite";
import { npubEncode } from "nostr-tools/nip19";
import { getPublicKey } from "nostr-tools/pure";
import { daemon, type Running, race, started } from "./lib/contenders.ts";
import { finish, judge, residentMb, show } from "./lib/measure.ts";
import { memoryEvents, skillEvents } from "./lib/state.ts";

const ROUNDS = 400;
const THREAD = 20;
const USUAL = { memories: 1000, skills: 50, rows: 10_000 };

const starts: { name: string; start: number; resident: number }[] = [];

async function withState(name: string, times: number): Promise<Running> {
  const [memories, skills] = [USUAL.memories * times, USUAL.skills * times];
  const contender = await daemon(name);
  const { secret, relay, home, asker, model } = contender;
  for (const event of [...memoryEvents(secret, memories), ...skillEvents(secret, skills)]) relay.put(event);

  // A first run of the daemon loads all the state from the relay, and checks that it did.
  const first = await started(contender);
  const { text } = await asker.say(`/memory_recall {"offset":${memories}}`, "nip04");
  equal(JSON.parse(text).total, memories);
  await asker.say(`skill-${skills - 1}: hello`, "nip04");
  equal(model.lastRequest().includes(`This is skill-${skills - 1}.`), true);
  await first.child.kill("SIGTERM");

  const storage = sqliteStorage(join(home, "data", `${npubEncode(getPublicKey(secret))}.db`));
  equal((await storage.list("seen/")).length, 2);
  const now = String(Math.floor(Date.now() / 1000));
  const rows = Array.from({ length: USUAL.rows * times }, () => [`seen/${randomBytes(32).toString("hex")}`, now]);
  await storage.write(Object.fromEntries(rows));
  storage.close();

  const began = performance.now();
  const bot = await started(contender);
  starts.push({ name, start: performance.now() - began, resident: residentMb(bot.child.pid) });
  return bot;
}

const bots = [await withState("usual", 1), await withState("tenfold", 10)];
show("Start to ready (ms) and resident memory then (MB)", starts);
for (const protocol of ["nip04", "nip17"] as const) {
  await race(bots, protocol, ROUNDS / 2, THREAD);
  const laps = await race(bots, protocol, ROUNDS, THREAD);
  show(`${protocol}: round trip and CPU per DM (ms)`, laps);
  const [usual = 0, tenfold = 0] = laps.map(({ p50 }) => p50);
  judge("round trip p50, against the usual state", tenfold / usual, 1.2);
}
finish();
