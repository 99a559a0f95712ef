import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "didactyl-interop");

/** The cache's folder of that name, filled once. It is filled in place, since installers write their path into files. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name);
  const done = `${folder}.done`;
  if (existsSync(done) && existsSync(folder)) return folder;
  for (const path of [done, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  await fill(folder);
  writeFileSync(done, "");
  return folder;
}
