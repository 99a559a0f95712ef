import { createHash } from "node:crypto";
import { createAgent, defineTool, keySigner, relayPool } from "@didactyl/agent";
import { call, scriptedModel } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import * as z from "zod";
import { curve as realCurve } from "../../../apps/daemon/src/curve.ts";
import { life, newMachine } from "./simulation-life.ts";

// What the agent loads on demand is loaded now, or the fake clock would run on meanwhile and a seed would not repeat.
import.meta.glob(
  ["../../{agent,nostr,skills}/src/**/*.ts", "../../core/src/search.ts", "!**/*.test.ts", "!**/testing/**"],
  { eager: true },
);

const OUTAGES = [
  { down: true },
  { silent: true },
  { refuse: "error: busy" },
  { refuse: "blocked: not today" },
  { refuseRequests: "error: shutting down" },
];

const verdicts = new Map();
/** Every restart checks the relays' events again, and the same bytes always get the same verdict. */
const curve = {
  ...realCurve,
  verify(...parts) {
    const key = parts.map((part) => Buffer.from(part).toString("base64")).join();
    if (!verdicts.has(key)) verdicts.set(key, realCurve.verify(...parts));
    return verdicts.get(key);
  },
};

/** Numbers from 0 to 1 that depend only on `name`. */
export function seeded(name) {
  let count = 0;
  return () => createHash("sha256").update(`${name}/${count++}`).digest().readUInt32BE() / 2 ** 32;
}

/**
 * "post 7" publishes a note, "ring 7" rings the bell, and then each text is answered with "re: " and itself. A steered
 * run does that for each of its messages, and gives each a line.
 */
function script({ request: { messages } }) {
  const isAnswer = ({ role, calls, content }) => role === "assistant" && !calls && !content.startsWith("[I paused");
  const open = messages.slice(messages.findLastIndex(isAnswer) + 1);
  const lines = [];
  for (const { content } of open.filter(({ role }) => role === "user")) {
    const text = content.split("\n").at(-1);
    const result = open.findLast((_, at) => open[at - 1]?.calls?.[0].arguments.includes(`"${text}"`))?.content;
    const isDue = result === undefined || result.includes("It did not run");
    if (isDue && text.startsWith("post")) return call("nostr_post", { kind: 1, content: text });
    if (isDue && text.startsWith("ring")) return call("ring", { text });
    if (result?.includes("may or may not")) lines.push(`re: ${text} (unsure)`);
    else lines.push(/Every relay refused|disk is full/.test(result ?? "") ? `re: ${text} (refused)` : `re: ${text}`);
  }
  return lines.join("\n");
}

/** An agent on some machines, which restarts after each crash, its admin, and three bad relays with further `limits`. */
export function simulatedWorld(seed, { machines: count, limits, outages = OUTAGES, longestRestartMs }) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const clock = fakeClock();
  const { WebSocket, add } = memoryRelays({ clock });
  const relays = [{ cap: 60 }, { cap: 150, auth: "req" }, { cap: 500, delayMs: 40 }].map((faults, index) =>
    add(undefined, { ...faults, ...limits, drop: 0.0003, duplicate: 0.1, reorder: 0.3, seed: seed * 3 + index }),
  );
  const urls = relays.map(({ url }) => url);
  let reached = relays;
  const unreliable = (relay) => ({ ...relay, put: (event) => reached.includes(relay) && relay.put(event) });
  const admin = testPerson(relays.map(unreliable), { clock, curve });
  const secret = createHash("sha256").update(`agent ${seed}`).digest();
  const pubkey = Buffer.from(curve.publicKey(secret)).toString("hex");
  const machines = Array.from({ length: count }, () => newMachine(memoryStorage()));
  const rings = [];
  const crashes = { write: 0, frame: 0, ring: 0 };
  const running = new Map();

  function boot(machine) {
    const mortal = life({ machine, WebSocket, clock, random }, (kind) => {
      crashes[kind]++;
      clock.after(random() * longestRestartMs, () => boot(machine));
    });
    const ring = defineTool({
      name: "ring",
      description: "Ring the bell.",
      effect: "send",
      reads: [],
      input: z.object({ text: z.string() }),
      run: ({ text }) => mortal.step("ring", () => rings.push(text)),
    });
    const agent = createAgent({
      signer: keySigner(secret, { curve }),
      admin: admin.pubkey,
      transport: relayPool(urls, mortal),
      model: scriptedModel(async (seen) => {
        // A few runs are slow enough for a progress message.
        await new Promise((resolve) => mortal.clock.after(random() < 0.02 ? 25_000 : random() * 400, resolve));
        return script(seen);
      }),
      tools: [nostrTools(), ring],
      limits: { threadTokens: 2000 },
      overrides: { budget: { daily_tokens: 1e9 } },
      storage: mortal.storage,
      clock: mortal.clock,
      curve,
    });
    running.set(machine, { agent, mortal });
    // A start fails on a full disk, and a service manager tries again.
    agent.start().catch(() => clock.after(5000, () => boot(machine)));
  }
  machines.forEach((machine, index) => void (index ? clock.after(2000, () => boot(machine)) : boot(machine)));

  /** Faults mostly strike the runtime that is at work. */
  function victim() {
    const isActive = (machine) => {
      try {
        return running.get(machine).agent.status().role === "active";
      } catch {
        return false;
      }
    };
    return (random() < 0.8 && machines.find(isActive)) || pick(machines);
  }

  function forAWhile(field, value, longestMs) {
    const machine = victim();
    if (machine[field]) return;
    const before = machine[field];
    machine[field] = value;
    clock.after(random() * longestMs, () => {
      machine[field] = before;
    });
  }

  return {
    clock,
    random,
    pick,
    relays,
    admin,
    rings,
    crashes,
    agents: () => [...running.values()].map(({ agent }) => agent),
    /** The message reaches one relay for certain, and each of the others by chance. */
    send(text, protocol) {
      const certain = pick(relays);
      reached = relays.filter((relay) => relay === certain || random() < 0.4);
      return admin.send(pubkey, text, protocol);
    },
    armCrash: (kind) => running.get(victim()).mortal.crashAt(kind, kind === "ring" ? 1 : 1 + Math.floor(random() * 12)),
    disarm: () => running.forEach(({ mortal }) => void mortal.disarm()),
    sleep: () => running.get(victim()).mortal.sleep(random() * 300_000, random() < 0.5),
    fillDisk: () => forAWhile("isDiskFull", true, 90_000),
    setClockWrong: () => forAWhile("clockErrorMs", pick([-1, 1]) * pick([90, 1200, 7200, 43_200]) * 1000, 180_000),
    /** Puts one relay, or sometimes all three, out of order for up to a minute. */
    outage() {
      for (const { faults } of random() < 0.25 ? relays : [pick(relays)]) {
        const [[name, value]] = Object.entries(pick(outages));
        faults[name] = value;
        clock.after(random() * 60_000, () => {
          faults[name] = undefined;
        });
      }
    },
  };
}
