import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onPath } from "../lib/install.ts";

export interface Nak {
  /** Runs one command, and gives what it printed. It contacts only the relays among its arguments. */
  run(...args: string[]): Promise<string>;
  /** Starts a bunker for a hex key, and gives its link. */
  bunker(secret: string, relay: string): Promise<string>;
  /** What its commands and bunkers have written to stderr. */
  log(): string;
  stop(): Promise<void>;
}

/** `nak` with a temporary home. */
export function openNak(): Nak {
  const program = onPath("nak");
  const home = mkdtempSync(join(tmpdir(), "didactyl-nak-"));
  const stops: (() => Promise<unknown>)[] = [];
  let log = "";

  function launch(args: string[]) {
    const child = spawn(program, args, { cwd: home, env: { HOME: home }, stdio: ["ignore", "pipe", "pipe"] });
    const ended = once(child, "close");
    child.stderr.on("data", (data) => (log += data));
    stops.push(() => {
      child.kill("SIGKILL");
      return ended;
    });
    return { child, ended };
  }

  return {
    log: () => log,
    async run(...args) {
      const { child, ended } = launch(args);
      let output = "";
      child.stdout.on("data", (data) => (output += data));
      if ((await ended)[0] !== 0) throw new Error(`nak ${args[0]} failed. Its log ends:\n${log.slice(-1000)}`);
      return output.trim();
    },
    bunker(secret, relay) {
      const { child, ended } = launch(["bunker", "--sec", secret, relay]);
      return new Promise((resolve, reject) => {
        child.stderr.on("data", () => {
          const link = /(bunker:\/\/\S+)\s/.exec(log)?.[1];
          if (link) resolve(link);
        });
        void ended.then(() => reject(new Error(`nak's bunker ended. Its log ends:\n${log.slice(-1000)}`)));
      });
    },
    async stop() {
      await Promise.all(stops.map((stop) => stop()));
      rmSync(home, { recursive: true, force: true });
    },
  };
}
