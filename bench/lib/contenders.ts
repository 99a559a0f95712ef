import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { bytesToHex } from "nostr-tools/utils";
import { type Asker, askerOf, type Protocol } from "./asker.ts";
import { daemonLauncher } from "./daemon.ts";
import { type InstantModel, type InstantRelay, instantModel, instantRelay } from "./instant.ts";
import { cpuMs, quantile, untilAsleep } from "./measure.ts";
import { type Child, startScript } from "./process.ts";

/** A bot with a key, an admin, a relay and a model of its own. */
export interface Contender {
  name: string;
  secret: Uint8Array;
  asker: Asker;
  relay: InstantRelay;
  model: InstantModel;
  /** Only the daemon has one. */
  home?: string;
  launch(): Child;
}

export type Running = Contender & { child: Child };

async function surroundings(name: string): Promise<Omit<Contender, "launch">> {
  const secret = generateSecretKey();
  const relay = await instantRelay();
  return { name, secret, relay, model: await instantModel(), asker: askerOf(getPublicKey(secret), relay) };
}

/** The built daemon with its default settings, on a free port. */
export async function daemon(name: string, env?: Record<string, string>): Promise<Contender & { home: string }> {
  const parts = await surroundings(name);
  const home = mkdtempSync(join(tmpdir(), "didactyl-bench-"));
  process.on("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const launch = daemonLauncher({
    home,
    env,
    secret: parts.secret,
    admin: parts.asker.pubkey,
    relays: [parts.relay.url],
    modelUrl: parts.model.baseUrl,
    config: { http: { port: 0 } },
  });
  return { ...parts, home, launch };
}

export async function baseline(name: "plain" | "ai-sdk" | "bundled"): Promise<Contender> {
  const parts = await surroundings(name);
  const { secret, asker, relay, model } = parts;
  const env = { SECRET: bytesToHex(secret), ADMIN: asker.pubkey, RELAY: relay.url, MODEL_URL: model.baseUrl };
  return { ...parts, launch: () => startScript(`./${name}.js`, [], { env, isReady: (line) => line === "ready" }) };
}

export async function started(contender: Contender): Promise<Running> {
  const child = contender.launch();
  await child.ready;
  return { ...contender, child };
}

export interface Lap {
  name: string;
  p50: number;
  p95: number;
  cpu: number;
  /** Earlier exchanges in a request: the median and the most. */
  thread: string;
}

/**
 * Asks each bot in turn, `rounds` times, so that all meet the same noise. The daemon gets an untimed `/new` after every
 * `threadLength` questions, and its CPU time counts that too.
 */
export async function race(bots: Running[], protocol: Protocol, rounds: number, threadLength?: number): Promise<Lap[]> {
  const lanes = bots.map((bot) => ({ bot, times: [] as number[], sizes: [] as number[], cpu: cpuMs(bot.child.pid) }));
  for (let round = 0; round < rounds; round++) {
    for (const { bot, times, sizes } of lanes) {
      if (bot.home && threadLength && round % threadLength === 0) await bot.asker.say("/new", protocol);
      await untilAsleep(bot.child.pid);
      times.push(await bot.asker.ask(protocol));
      await untilAsleep(bot.child.pid);
      sizes.push(bot.model.lastRequest().split('"role":"assistant"').length - 1);
    }
  }
  return lanes.map(({ bot, times, sizes, cpu }) => ({
    name: bot.name,
    p50: quantile(times),
    p95: quantile(times, 0.95),
    cpu: (cpuMs(bot.child.pid) - cpu) / rounds,
    thread: `${quantile(sizes)} (to ${Math.max(...sizes)})`,
  }));
}
