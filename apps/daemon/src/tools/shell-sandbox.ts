// The shell's sandbox, built with bubblewrap (`man bwrap`), which exists only on Linux.
//
// A command runs in new namespaces, with no capabilities and, unless the owner allows it, no network. Its file system
// is made of mounts laid over each other:
//
// - the whole machine, read-only;
// - empty folders over /tmp, /var/tmp and /run;
// - the working directory, which is the only place where writes last;
// - an empty folder or /dev/null over each hidden path, such as the agent's home and config.
//
// The sandbox hides the agent's secrets and stops changes. The user's other files can still be read.

import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, union } from "@didactyl/util";
import { type Argv, runBounded } from "./shell-process.ts";
import { isWithin } from "./workspace-bounds.ts";

export interface Sandbox {
  /** A real path, without symbolic links. */
  workingDirectory: string;
  hidden: string[];
  network: boolean;
}

/** Folders that are replaced by empty ones. Services keep Unix sockets here, which work even on a read-only mount. */
const EMPTIED = ["/tmp", "/var/tmp", "/run"];
/** Mounted again if they lie in /run, since DNS and the programs of NixOS need them. */
const RESTORED = ["/etc/resolv.conf", "/run/current-system"];

const existing = (paths: string[]): string[] => union(paths.filter(existsSync).map((path) => realpathSync(path)));
const isInside = (path: string, folder: string): boolean => path !== folder && isWithin(path, folder);

/** The command line that runs `argv` under bubblewrap. */
export function sandboxed(argv: Argv, { workingDirectory, hidden, network }: Sandbox): Argv {
  const mounts = new Map<string, string[]>();
  const sealed: string[] = [];
  for (const path of existing(EMPTIED)) mounts.set(path, ["--tmpfs", path]);
  for (const path of RESTORED.filter(existsSync)) {
    const target = path.startsWith("/run/") ? path : realpathSync(path);
    if (target.startsWith("/run/")) mounts.set(target, ["--ro-bind", target, target]);
  }
  mounts.set(workingDirectory, ["--bind", workingDirectory, workingDirectory]);

  const secrets = existing(hidden);
  // Already hidden by an outer folder, unless the working directory's mount lies between the two and uncovers it.
  const covered = (path: string): boolean =>
    secrets.some(
      (other) => isInside(path, other) && !(isInside(workingDirectory, other) && isInside(path, workingDirectory)),
    );
  for (const path of secrets.filter((secret) => !covered(secret))) {
    const isFolder = statSync(path).isDirectory();
    mounts.set(path, isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path]);
    if (isFolder) sealed.push("--remount-ro", path);
    // Each parent folder becomes a mount point, which cannot be renamed. Otherwise one command could rename a parent,
    // and the next would find the secret at a path that is not hidden.
    for (let parent = dirname(path); isInside(parent, workingDirectory); parent = dirname(parent)) {
      mounts.set(parent, ["--bind", parent, parent]);
    }
  }

  // Outer paths first, so that the home may lie inside the working directory or the other way round.
  const layers = [...mounts].sort(([a], [b]) => a.length - b.length).flatMap(([, mount]) => mount);
  return [
    "bwrap",
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...(network ? ["--share-net"] : []),
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", ...layers, ...sealed],
    ...["--chdir", workingDirectory, "--", ...argv],
  ];
}

/** Tries the sandbox once. Gives the reason if it does not work here. */
export async function sandboxFault(sandbox: Sandbox): Promise<string | undefined> {
  if (process.platform !== "linux") return "bubblewrap needs Linux";
  try {
    const bounds = { cwd: sandbox.workingDirectory, timeoutMs: 10_000, maxOutputBytes: 500 };
    const { status, output } = await runBounded(sandboxed(["/bin/sh", "-c", ":"], sandbox), bounds);
    return status === 0 ? undefined : `bubblewrap failed here: ${output.trim() || status}`;
  } catch (error) {
    return messageOf(error).includes("bwrap ENOENT") ? "bubblewrap is not installed" : messageOf(error);
  }
}
