// Reads and writes at a path that workspace-bounds.ts has checked, even while a shell command changes the workspace.
//
// Such a command could swap a checked folder for a link that leads outside. So each folder on the way is opened in turn,
// links refused, and the file is named through the last one's descriptor. Node has no `openat`, but on Linux
// /proc/self/fd/N/NAME does the same. Elsewhere plain paths are used, and the caller must wait for commands to end.
import { randomUUID } from "node:crypto";
import { type BigIntStats, existsSync } from "node:fs";
import { constants, type FileHandle, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative, sep } from "node:path";
import { folderListing, type WorkspaceFolder } from "@didactyl/tools-local";
import { statOf } from "./workspace-bounds.ts";
import type { Marks } from "./workspace-marks.ts";

const DESCRIPTORS = "/proc/self/fd";
const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;

/** Whether these functions may be used while a command runs. */
export const IS_SAFE_BESIDE_COMMANDS = process.platform === "linux" && existsSync(DESCRIPTORS);

/** A path with no links in it, at or under `root`. */
export interface Place {
  root: string;
  real: string;
}

type OnMade = (path: string, stats?: BigIntStats) => unknown;

/** Gives `work` a path to the folder that no command can redirect. With `onMade`, missing folders are made. */
async function inFolder<Value>(
  { root, real }: Place,
  work: (folder: string) => Promise<Value>,
  onMade?: OnMade,
): Promise<Value> {
  const handles: FileHandle[] = [];
  async function pin(path: string): Promise<string> {
    if (!IS_SAFE_BESIDE_COMMANDS) return path;
    const handle = await open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    handles.push(handle);
    return `${DESCRIPTORS}/${handle.fd}`;
  }
  let reached = root;
  try {
    if (onMade) await mkdir(root, { recursive: true, mode: 0o700 });
    let folder = await pin(root);
    for (const name of relative(root, real).split(sep).filter(Boolean)) {
      const path = join(folder, name);
      if (onMade && !(await statOf(path))) {
        await mkdir(path, { mode: 0o700 });
        await onMade(join(reached, name), await statOf(path));
      }
      folder = await pin(path);
      reached = join(reached, name);
    }
    return await work(folder);
  } catch (error) {
    // The system's message names the descriptor, which would tell its reader nothing.
    if (error instanceof Error) error.message = error.message.replace(/\/proc\/self\/fd\/\d+/g, () => reached);
    throw error;
  } finally {
    await Promise.all(handles.map((handle) => handle.close()));
  }
}

/** The same for a file. `work` must not follow a link at its last name. */
const atFile = <Value>(
  { root, real }: Place,
  work: (path: string) => Promise<Value>,
  onMade?: OnMade,
): Promise<Value> => inFolder({ root, real: dirname(real) }, (folder) => work(join(folder, basename(real))), onMade);

const openToRead = (path: string): Promise<FileHandle> => open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);

export const openFile = (place: Place): Promise<FileHandle> => atFile(place, openToRead);
export const removeFile = (place: Place): Promise<void> => atFile(place, (path) => rm(path));

/** `isMarked` gets no stats for an entry that has gone meanwhile. */
export function listFolder(place: Place, isMarked: Marks["has"]): Promise<WorkspaceFolder> {
  return inFolder(place, async (folder) => {
    const entries = await readdir(folder, { withFileTypes: true });
    const marked = await Promise.all(
      entries.map(async ({ name }) => isMarked(join(place.real, name), await statOf(join(folder, name)))),
    );
    const listed = entries.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
    return folderListing(listed, marked.includes(true));
  });
}

export async function holdsBytes(place: Place, bytes: Uint8Array): Promise<boolean> {
  const handle = await openFile(place);
  return (await handle.readFile().finally(() => handle.close())).equals(bytes);
}

/** With `marks`, the file and the folders made for it are marked before a byte is written. */
export function replaceFile(place: Place, bytes: Uint8Array, mode: number, marks?: Marks): Promise<void> {
  async function write(path: string): Promise<void> {
    const draft = join(dirname(path), `.${randomUUID()}.tmp`);
    const handle = await open(draft, "wx", mode);
    try {
      try {
        await marks?.add([[place.real, await handle.stat({ bigint: true })]]);
        // The umask has taken bits away. Some file systems have no modes, and refuse.
        await handle.chmod(mode).catch(() => {});
        await handle.writeFile(bytes);
        await handle.sync();
      } finally {
        await handle.close();
      }
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }
  return atFile(place, write, (path, stats) => marks?.add([[path, stats]]));
}
