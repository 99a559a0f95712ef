import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "@didactyl/util";
import { type Argv, runBounded } from "./shell-process.ts";

export interface Sandbox {
  /** A real path, without symbolic links. */
  workingDirectory: string;
  hidden: string[];
  network: boolean;
}

/** Services keep their sockets here, and a socket takes connections even on a read-only mount. */
const EMPTIED = ["/tmp", "/var/tmp", "/run"];
/** What name look-ups, and programs on NixOS, need from those folders. */
const RESTORED = ["/etc/resolv.conf", "/run/current-system"];

const existing = (paths: string[]): string[] => [
  ...new Set(paths.filter(existsSync).map((path) => realpathSync(path))),
];
const isInside = (path: string, folder: string): boolean => path !== folder && path.startsWith(join(folder, "/"));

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
  const covered = (path: string): boolean =>
    secrets.some(
      (other) => isInside(path, other) && !(isInside(workingDirectory, other) && isInside(path, workingDirectory)),
    );
  for (const path of secrets.filter((secret) => !covered(secret))) {
    const isFolder = statSync(path).isDirectory();
    mounts.set(path, isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path]);
    if (isFolder) sealed.push("--remount-ro", path);
    // A mount point cannot be renamed. Otherwise one command could move a parent, and the next find the secret bare.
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
