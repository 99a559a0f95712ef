import type { BigIntStats } from "node:fs";
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { DidactylError } from "@didactyl/util";
import { resolvePath } from "../home/files.ts";

export interface BoundsOptions {
  workingDirectory: string;
  /** Closed, except for a working directory that lies inside it. */
  home: string;
  /** Files and folders that are closed wherever they are. */
  hidden: string[];
}

export interface Bounds {
  root: string;
  /** The path without links. Throws if it is outside the working directory, or closed. */
  locate(path: string): Promise<string>;
  isClosed(realPath: string): boolean;
}

export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(join(folder, sep));
export const statOf = (path: string): Promise<BigIntStats | undefined> =>
  lstat(path, { bigint: true }).catch(() => undefined);

/** Resolves links in as much of the path as exists. `broken` means that one of them leads nowhere. */
async function follow(path: string): Promise<{ real: string; broken: boolean }> {
  const real = await realpath(path).catch(() => undefined);
  if (real || dirname(path) === path) return { real: real ?? path, broken: !real };
  const parent = await follow(dirname(path));
  return { real: join(parent.real, basename(path)), broken: parent.broken || (await statOf(path)) !== undefined };
}

const realOf = async (path: string): Promise<string> => (await follow(path)).real;

/** Where links lead can change, so ask anew for each operation. */
export async function boundsOf(options: BoundsOptions): Promise<Bounds> {
  const [root, home] = await Promise.all([realOf(options.workingDirectory), realOf(options.home)]);
  const hidden = await Promise.all(options.hidden.map(realOf));
  const closed = root !== home && isWithin(root, home) ? hidden : [home, ...hidden];
  const isClosed = (path: string): boolean => closed.some((each) => isWithin(path, each));

  async function isHardLinkToHidden(path: string): Promise<boolean> {
    const stats = await statOf(path);
    if (!stats?.isFile() || stats.nlink < 2) return false;
    return (await Promise.all(hidden.map(statOf))).some((other) => other?.ino === stats.ino && other.dev === stats.dev);
  }

  return {
    root,
    isClosed,
    async locate(path) {
      const refusal = (reason: string): DidactylError => new DidactylError("path_refused", `${path} ${reason}.`);
      const { real, broken } = await follow(resolvePath(path, root));
      if (!isWithin(real, root)) throw refusal("is outside the working directory. Use a path relative to it");
      if (isClosed(real) || (await isHardLinkToHidden(real))) {
        throw refusal("belongs to the agent's home or config, which no tool may touch");
      }
      if (broken) throw refusal("goes through a link that leads nowhere");
      return real;
    },
  };
}
