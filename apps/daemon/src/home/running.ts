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
  /** The control socket, if it is not the one in the home. */
  socket: z.string().optional(),
});

/** How to reach the daemon that holds a home. */
export type RunInfo = Omit<z.output<typeof runSchema>, "version">;

/** The lock on a home, which lets one daemon run there. The operating system releases it if the process dies. */
export interface Claim {
  /** Writes the run file, from which other commands learn how to reach this daemon. */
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

/** Tries the lock. The run file proves nothing, because a crash leaves it behind. */
export function isRunning(home: Home): boolean {
  const claim = claimHome(home);
  claim?.release();
  return !claim;
}

/** Reads the run file. Call it only while the home is locked. Undefined until that daemon is ready. */
export function readRunInfo(home: Home): RunInfo | undefined {
  return readStored(home.runFile, runSchema);
}
