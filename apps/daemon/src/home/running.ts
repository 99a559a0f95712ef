import { rmSync } from "node:fs";
import { parsedBy } from "@didactyl/agent/settings";
import { parsePublicKey } from "@didactyl/signer-interface";
import { lockFile } from "@didactyl/storage/sqlite";
import * as z from "zod";
import { makePrivateFolder, readStored, writePrivate } from "./files.ts";
import type { Home } from "./home.ts";

const runSchema = z.object({
  version: z.literal(1),
  pid: z.int().positive(),
  npub: z.string().refine((npub) => parsedBy(parsePublicKey).safeParse(npub).success),
  relays: z.array(z.string()),
  port: z.int().optional(),
  page: z.url().optional(),
});

/** How to reach the daemon that holds a home. */
export type RunInfo = Omit<z.output<typeof runSchema>, "version">;

/** The right to run the agent of a home. The system takes it back when the process dies. */
export interface Claim {
  advertise(info: RunInfo): void;
  release(): void;
}

/** Undefined if another daemon holds the home. */
export function claimHome(home: Home): Claim | undefined {
  makePrivateFolder(home.folder);
  const unlock = lockFile(home.lockFile);
  if (!unlock) return undefined;
  const withdraw = (): void => rmSync(home.runFile, { force: true });
  withdraw();
  return {
    advertise: (info) => writePrivate(home.runFile, JSON.stringify({ version: 1, ...info })),
    release() {
      withdraw();
      unlock();
    },
  };
}

/** Asks the lock, because a crash leaves the run file behind. */
export function isRunning(home: Home): boolean {
  const claim = claimHome(home);
  claim?.release();
  return !claim;
}

/** Means something only while the home is held, and is undefined until that daemon is ready. */
export function readRunInfo(home: Home): RunInfo | undefined {
  return readStored(home.runFile, runSchema);
}
