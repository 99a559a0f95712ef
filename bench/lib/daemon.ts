import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Child, startScript } from "./process.ts";

export interface DaemonSetup {
  home: string;
  secret: Uint8Array;
  admin: string;
  relays: string[];
  modelUrl: string;
  /** Replaces whole sections of config.json. */
  config?: object;
  env?: Record<string, string>;
}

/** Writes a home, and returns a function that starts the built daemon in it. Its log goes to `log.jsonl` there. */
export function daemonLauncher({ home, secret, admin, relays, modelUrl, config, env }: DaemonSetup): () => Child {
  mkdirSync(home, { recursive: true });
  const settings = {
    admin: { pubkey: admin },
    relays,
    llm: { base_url: modelUrl, api_key: "none", model: "scripted" },
    http: { enabled: false },
    ...config,
  };
  writeFileSync(join(home, "config.json"), JSON.stringify(settings), { mode: 0o600 });
  return () =>
    startScript("../../apps/daemon/dist/didactyl.js", ["start", "--home", home, "--log", "json"], {
      env: { ...env, DIDACTYL_NSEC: Buffer.from(secret).toString("hex") },
      isReady(line) {
        appendFileSync(join(home, "log.jsonl"), `${line}\n`);
        return line.includes('"event":"ready"');
      },
    });
}
