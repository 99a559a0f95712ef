import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const RELEASE = "855c2a5";
const DAEMON = "apps/daemon/dist/didactyl.js";
/** Relative to bench/dist, where this runs. */
const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const currentDaemon = join(ROOT, DAEMON);

/** Builds the released daemon from git history, once, and gives its path. */
export function releasedDaemon(): string {
  // Outside the repository, so that the build can pick up nothing of today's.
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "didactyl-bench", RELEASE);
  const done = join(folder, "built");
  if (!existsSync(done)) {
    console.log(`Building ${RELEASE} in ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    execFileSync("git", ["archive", "--output", join(folder, "source.tar"), RELEASE], { cwd: ROOT });
    const run = (program: string, ...args: string[]): void =>
      void execFileSync(program, args, { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
    run("tar", "-xf", "source.tar");
    run("npm", "run", "-s", "setup");
    run("npm", "--prefix", "apps/daemon", "run", "-s", "build");
    writeFileSync(done, "");
  }
  return join(folder, DAEMON);
}
