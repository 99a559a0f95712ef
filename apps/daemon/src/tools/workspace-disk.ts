import { randomUUID } from "node:crypto";
import { access, constants, mkdir, open, readdir, readFile, realpath, rename, rm } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallContext, Label, Tool } from "@didactyl/core";
import {
  folderListing,
  type Trust,
  type Workspace,
  type WorkspaceFile,
  type WorkspaceFolder,
  type WorkspaceMarks,
} from "@didactyl/tools-local";
import { DidactylError, isFields, keyedQueue, type LocalStorage } from "@didactyl/util";
import { pathsReachedBy } from "./shell-reach.ts";
import { type Bounds, type BoundsOptions, boundsOf, isWithin, statOf } from "./workspace-bounds.ts";
import { loadMarks, type Marks } from "./workspace-marks.ts";

export interface DiskWorkspace extends Workspace, WorkspaceMarks {
  /** Deletes an ordinary file. A link is left alone, and so is what it points to. */
  remove(path: string): Promise<void>;
  /** Deletes a folder with all that it holds, unless the way to it leads through a link. */
  removeFolder(path: string): Promise<void>;
  write(
    path: string,
    bytes: Uint8Array,
    options: Parameters<Workspace["write"]>[2] & { executable?: boolean },
  ): Promise<void>;
  /**
   * Wraps a tool that can read and change any file here, such as the shell. Its result is foreign if it could
   * have read a foreign file, and what it changes is marked if it, or its run, may have read anything foreign.
   */
  watched(tool: Tool, trust?: Trust): Tool;
}

/** How long a file operation waits for a background job's command to end. */
const PATIENCE_MS = 5000;
const POLL_MS = 100;
const BOTH: Label[] = ["private", "foreign"];

export function diskWorkspace(options: BoundsOptions, storage: LocalStorage): DiskWorkspace {
  const queue = keyedQueue();
  let marks: Marks | undefined;
  /** The commands under way. Only a background job's stays here while the queue moves on. */
  const commands = new Set<CallContext>();
  /** One of them may be writing foreign text, which any other could read. */
  let isMarking = false;
  const inTurn = <Value>(work: (bounds: Bounds, marks: Marks) => Promise<Value>): Promise<Value> =>
    queue.run("", async () => {
      marks ??= await loadMarks(storage);
      return work(await boundsOf(options), marks);
    });

  /** Runs while no command does, so that none can swap a link between the check of a path and its use. */
  async function exclusively<Value>(work: (bounds: Bounds, marks: Marks) => Promise<Value>): Promise<Value> {
    for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
      const done = await inTurn(async (...given) => commands.size === 0 && { value: await work(...given) });
      if (done) return done.value;
      await sleep(POLL_MS);
    }
    const advice = "Until it ends, only other shell commands can use the files. /jobs shows it.";
    throw new DidactylError(
      "workspace_busy",
      `A background job is running a command in the working directory. ${advice}`,
    );
  }

  return {
    open: (path) =>
      exclusively(async ({ locate }, marks) => {
        const real = await locate(path);
        const stats = await statOf(real);
        if (!stats) throw new DidactylError("no_file", `${path} does not exist. List its folder to see what does.`);
        if (stats.isDirectory()) return openFolder(real, marks);
        if (!stats.isFile()) throw notAFile(path);
        const file = await openFile(real, Number(stats.size), marks.has(real, stats));
        return { ...file, modifiedAt: Number(stats.mtimeMs) };
      }),
    write: (path, bytes, { foreign, signal, replacing, executable }) =>
      exclusively(async ({ locate }, marks) => {
        signal?.throwIfAborted();
        const real = await locate(path);
        const old = await statOf(real);
        if (/[\\/]$/.test(path) || (old && !old.isFile())) throw notAFile(path);
        if (old) await access(real, constants.W_OK);
        if (replacing && !(old && (await readFile(real)).equals(replacing)))
          throw new DidactylError("file_changed", `${path} changed meanwhile, so it was not edited. Try again.`);
        const mode = (old ? Number(old.mode) & 0o777 : 0o600) | (executable ? 0o100 : 0);
        await replaceFile(real, bytes, mode, foreign ? marks : undefined);
        if (!foreign) await marks.clear(real);
      }),
    remove: (path) =>
      exclusively(async ({ locate }, marks) => {
        const real = await locate(path);
        if (real !== join(await locate(dirname(path)), basename(path))) return;
        await rm(real);
        await marks.clear(real);
      }),
    removeFolder: (path) =>
      exclusively(async (bounds, marks) => {
        const real = await bounds.locate(path);
        if (real !== join(bounds.root, path)) return;
        await rm(real, { recursive: true, force: true });
        await marks.sweep(bounds);
      }),
    marked: (path = ".") =>
      exclusively(async (bounds, marks) => {
        await marks.sweep(bounds);
        const found = marks.under(await bounds.locate(path));
        // Where marks cannot be searched for, anything may be marked.
        const isUnknown = !marks.isComplete() && path === ".";
        return namesOf(bounds, isUnknown ? [bounds.root, ...found] : found);
      }),
    trust: (path = ".") =>
      exclusively(async (bounds, marks) => {
        const real = await bounds.locate(path);
        if (real === bounds.root) return marks.trustAll();
        await marks.sweep(bounds);
        if (!marks.isComplete())
          throw new DidactylError("too_large", "The working directory cannot be searched, so only /trust all works.");
        await marks.trust(marks.under(bounds.root).filter((each) => isWithin(each, real) || isWithin(real, each)));
      }),
    watched: (tool, trust) => ({
      ...tool,
      async run(input, call) {
        async function begin(bounds: Bounds, marks: Marks): Promise<void> {
          const isAlwaysForeign = (tool.reads ?? BOTH).includes("foreign");
          const reached = !isMarking && (await marks.sweep(bounds)) ? await markedInReach(input, bounds, marks) : [];
          // If the tool is foreign whatever it reads, clearing a mark would not help.
          if (!isAlwaysForeign) trust?.noteRead(call.run, namesOf(bounds, reached));
          const readsForeign = isAlwaysForeign || isMarking || reached.length > 0;
          if (readsForeign) call.reads(BOTH);
          if (!isMarking && (readsForeign || call.labels.includes("foreign"))) {
            await marks.beginMarking(bounds);
            isMarking = true;
            for (const other of commands) other.reads(BOTH);
          }
          commands.add(call);
        }
        async function end(bounds: Bounds, marks: Marks): Promise<void> {
          if (commands.size > 0 || !isMarking) return;
          isMarking = false;
          await marks.sweep(bounds);
        }
        const work = async (): Promise<unknown> => tool.run(input, call);
        const counted = (): Promise<unknown> => work().finally(() => commands.delete(call));
        if (call.isBackground) {
          await inTurn(begin);
          return counted().finally(() => inTurn(end));
        }
        return inTurn((...given) => begin(...given).then(() => counted().finally(() => end(...given))));
      },
    }),
  };
}

const namesOf = ({ root }: Bounds, paths: string[]): string[] =>
  paths.map((path) => relative(root, path).replaceAll(sep, "/") || ".");

/** The marked paths that a call can read: all of them, unless it is a simple command that names its files. */
async function markedInReach(input: unknown, { root, locate }: Bounds, marks: Marks): Promise<string[]> {
  const all = marks.under(root);
  if (!marks.isComplete()) return [root, ...all];
  const words = isFields(input) && typeof input.command === "string" ? pathsReachedBy(input.command) : undefined;
  if (!words) return all;
  // A file here could stand in for a standard program.
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute))
    if (isWithin(await realpath(folder).catch(() => folder), root)) return all;
  const paths = words.map((word) => resolve(root, word));
  for (const [index, word] of words.entries()) {
    // Through a link, or from outside, a path could lead to any file.
    if (word.includes("..") || (await locate(word).catch(() => undefined)) !== paths[index]) return all;
  }
  return all.filter((each) => paths.some((path) => isWithin(each, path)));
}

const notAFile = (path: string): DidactylError =>
  new DidactylError("not_a_file", `${path} is a folder, pipe or device. Name an ordinary file.`);

async function openFolder(path: string, marks: Marks): Promise<WorkspaceFolder> {
  const entries = await readdir(path, { withFileTypes: true });
  const paths = entries.map(({ name }) => join(path, name));
  const marked = await Promise.all(paths.map(async (each) => marks.has(each, await statOf(each))));
  const listed = entries.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() }));
  return folderListing(listed, marked.includes(true));
}

async function openFile(path: string, size: number, foreign: boolean): Promise<WorkspaceFile> {
  const handle = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  return {
    kind: "file",
    size,
    foreign,
    async read(offset, length) {
      const { buffer, bytesRead } = await handle.read(new Uint8Array(length), 0, length, offset);
      return buffer.subarray(0, bytesRead);
    },
    close: () => handle.close(),
  };
}

/** With `marks`, the file and the folders made for it are marked before a byte is written. */
async function replaceFile(path: string, bytes: Uint8Array, mode: number, marks?: Marks): Promise<void> {
  const made = await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  for (let folder = dirname(path); made && isWithin(folder, made); folder = dirname(folder)) {
    await marks?.add([[folder, await statOf(folder)]]);
  }
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  const handle = await open(draft, "wx", mode);
  try {
    try {
      await marks?.add([[path, await handle.stat({ bigint: true })]]);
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
