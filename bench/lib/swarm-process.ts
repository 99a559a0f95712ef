// Usage: swarm-process RELAY MODEL SECRET:ADMIN… Runs an agent for each pair, through the library.
// It prints its memory before the agents exist, when they are ready, and on SIGUSR2.
import { createAgent, keySigner, openaiCompatible, relayPool } from "@didactyl/agent";
import { nostrTools } from "@didactyl/tools-nostr";
import WebSocket from "ws";

const [relay = "", baseUrl = "", ...pairs] = process.argv.slice(2);

function report(): void {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  console.log(JSON.stringify({ resident: rss / 1e6, live: (heapUsed + external) / 1e6 }));
}

process.on("SIGUSR2", report);
report();
for (const [secret = "", admin] of pairs.map((pair) => pair.split(":"))) {
  await createAgent({
    signer: keySigner(secret),
    admin,
    transport: relayPool([relay], { WebSocket }),
    model: openaiCompatible({ baseUrl, model: "scripted" }),
    tools: [nostrTools()],
  }).start();
}
report();
