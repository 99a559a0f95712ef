// Runs 200 agents in one process through the library, asks them all at once, and measures what each costs.
import { setTimeout as sleep } from "node:timers/promises";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { bytesToHex } from "nostr-tools/utils";
import * as z from "zod";
import { askerOf } from "./lib/asker.ts";
import { instantModel, instantRelay } from "./lib/instant.ts";
import { finish, judge, show } from "./lib/measure.ts";
import { startScript } from "./lib/process.ts";

const AGENTS = 200;

const usageSchema = z.object({ resident: z.number(), live: z.number() });
const usages: z.output<typeof usageSchema>[] = [];
const [relay, model] = [await instantRelay(), await instantModel()];
const agents = Array.from({ length: AGENTS }, generateSecretKey).map((secret) => ({
  secret,
  asker: askerOf(getPublicKey(secret), relay),
}));
const pairs = agents.map(({ secret, asker }) => `${bytesToHex(secret)}:${asker.pubkey}`);
const child = startScript("./swarm-process.js", [relay.url, model.baseUrl, ...pairs], {
  env: { NODE_OPTIONS: "--expose-gc" },
  isReady: (line) => usages.push(usageSchema.parse(JSON.parse(line))) === 2,
});
await child.ready;

for (const protocol of ["nip04", "nip17"] as const) {
  const times = await Promise.all(agents.map(({ asker }) => asker.ask(protocol)));
  console.log(`${times.length} agents answered by ${protocol}, the last after ${Math.max(...times).toFixed(0)} ms`);
}
process.kill(child.pid, "SIGUSR2");
while (usages.length < 3) await sleep(50);

const names = ["no agents", "all ready", "all have answered"];
show(
  "Resident memory and live heap (MB)",
  usages.map((usage, at) => ({ name: names[at] ?? "", ...usage })),
);
const [before = 0, , after = 0] = usages.map(({ resident }) => resident);
judge("resident MB for each agent", (after - before) / AGENTS, 2);
finish();
