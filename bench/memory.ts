// Times memory_recall and memory_save in the built daemon, over 10,000 entries that it finds on its relay.
import { ok } from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { call } from "@didactyl/core/testing";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { adminOf, publish } from "./lib/admin.ts";
import { daemonLauncher } from "./lib/daemon.ts";
import { startModel } from "./lib/model.ts";
import { startRelay } from "./lib/relay.ts";
import { memoryEvents, words } from "./lib/state.ts";

const ENTRIES = 10_000;
const SAMPLES = 40;

const folder = mkdtempSync(join(tmpdir(), "didactyl-memory-"));
const secret = generateSecretKey();
const agent = getPublicKey(secret);
const admin = adminOf(agent);
const relay = await startRelay(join(folder, "relay.db"), [agent, admin.pubkey]);

for (const event of memoryEvents(secret, ENTRIES)) ok(await publish(relay.url, event));

let pending: { move: ReturnType<typeof call>; began: number; resolve(result: string): void };
const model = await startModel(({ results: [result] }) => {
  if (result !== undefined) {
    pending.resolve(result);
    return "done";
  }
  pending.began = performance.now();
  return pending.move;
});
const home = join(folder, "home");
const daemon = daemonLauncher({ home, secret, admin: admin.pubkey, relays: [relay.url], modelUrl: model.baseUrl })();
await daemon.ready;

/** From the model's call to its next request, so the journal and HTTP are included. Each call has a new thread. */
async function time(name: string, args: Record<string, unknown>, expected = '"success":true'): Promise<number> {
  const done = new Promise<string>((resolve) => {
    pending = { move: call(name, args), began: 0, resolve };
  });
  for (const text of ["/new", "go"]) ok(await publish(relay.url, admin.write(text, "nip04").event));
  const result = await done;
  ok(result.includes(expected), result.slice(0, 300));
  return performance.now() - pending.began;
}

async function sample(label: string, name: string, args: () => Record<string, unknown>): Promise<void> {
  const times: number[] = [];
  while (times.length < SAMPLES) times.push(await time(name, args()));
  const at = (share: number): string | undefined => times.sort((a, b) => a - b)[SAMPLES * share]?.toFixed(0);
  console.log(`${label}: median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
}

console.log(`first search: ${(await time("memory_recall", { query: words(3) })).toFixed(0)} ms`);
await time("memory_recall", { offset: ENTRIES }, `"total":${ENTRIES}`);
await sample("a tool that does nothing", "my_pubkey", () => ({}));
await sample("search, 3 words", "memory_recall", () => ({ query: words(3) }));
await sample("search, 12 words", "memory_recall", () => ({ query: words(12) }));
await sample("save", "memory_save", () => ({ content: words(18) }));

await daemon.kill();
model.stop();
await relay.stop();
rmSync(folder, { recursive: true });
