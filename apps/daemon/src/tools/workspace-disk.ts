import type { BigIntStats } from "node:fs";
import { access, constants, realpath, rm } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallContext, Label, Tool } from "@didactyl/core";
import type { Trust, Workspace, WorkspaceFile, WorkspaceMarks } from "@didactyl/tools-local";
import { DidactylError, isFields, keyedQueue, type LocalStorage } from "@didactyl/util";
import { pathsReachedBy } from "./shell-reach.ts";
import { type Bounds, type BoundsOptions, boundsOf, isWithin, statOf } from "./workspace-bounds.ts";
import {
  holdsBytes,
  IS_SAFE_BESIDE_COMMANDS,
  listFolder,
  openFile,
  type Place,
  removeFile,
  replaceFile,
} from "./workspace-files.ts";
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

/** How long work that needs the workspace to itself waits for a background job's command to end. */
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
  let markingsEnded = 0;
  const inTurn = <Value>(work: (bounds: Bounds, marks: Marks) => Promise<Value>): Promise<Value> =>
    queue.run("", async () => {
      marks ??= await loadMarks(storage);
      return work(await boundsOf(options), marks);
    });

  /** Runs while no command does. */
  async function exclusively<Value>(work: (bounds: Bounds, marks: Marks) => Promise<Value>): Promise<Value> {
    for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
      const done = await inTurn(async (...given) => commands.size === 0 && { value: await work(...given) });
      if (done) return done.value;
      await sleep(POLL_MS);
    }
    throw new DidactylError(
      "workspace_busy",
      "A background job is running a command in the working directory. Try again when it has ended: /jobs shows it.",
    );
  }
  /** For work that goes through workspace-files.ts. */
  const besideCommands = IS_SAFE_BESIDE_COMMANDS ? inTurn : exclusively;

  /** From now until the last command has ended, whatever changes is foreign, and so is the output of each. */
  async function beginMarking(bounds: Bounds, marks: Marks): Promise<void> {
    if (isMarking) return;
    await marks.beginMarking(bounds);
    isMarking = true;
    for (const command of commands) command.reads(BOTH);
  }

  async function fileAt(place: Place, path: string, marks: Marks): Promise<WorkspaceFile & { modifiedAt: number }> {
    const handle = await openFile(place);
    const statNow = (): Promise<BigIntStats> => handle.stat({ bigint: true });
    const opened = await statNow();
    if (!opened.isFile()) {
      await handle.close();
      throw notAFile(path);
    }
    const [foreign, endedBefore] = [marks.has(place.real, opened), markingsEnded];
    return {
      kind: "file",
      size: Number(opened.size),
      modifiedAt: Number(opened.mtimeMs),
      foreign,
      async read(offset, length) {
        const { buffer, bytesRead } = await handle.read(new Uint8Array(length), 0, length, offset);
        // It was reported as clean, and a command may have put foreign text in it since.
        const isInDoubt = !foreign && (isMarking || markingsEnded > endedBefore);
        if (isInDoubt && (await statNow()).ctimeNs !== opened.ctimeNs) throw changed(path, "read");
        return buffer.subarray(0, bytesRead);
      },
      close: () => handle.close(),
    };
  }

  return {
    open: (path) =>
      besideCommands(async ({ root, locate }, marks) => {
        const place = { root, real: await locate(path) };
        const stats = await statOf(place.real);
        if (!stats) throw new DidactylError("no_file", `${path} does not exist. List its folder to see what does.`);
        if (stats.isDirectory()) return listFolder(place, (each, its) => marks.has(each, its) || (isMarking && !its));
        if (!stats.isFile()) throw notAFile(path);
        return fileAt(place, path, marks);
      }),
    write: (path, bytes, { foreign, signal, replacing, executable }) =>
      besideCommands(async (bounds, marks) => {
        signal?.throwIfAborted();
        const place = { root: bounds.root, real: await bounds.locate(path) };
        const old = await statOf(place.real);
        if (/[\\/]$/.test(path) || place.real === place.root || (old && !old.isFile())) throw notAFile(path);
        if (old) await access(place.real, constants.W_OK);
        if (replacing && !(old && (await holdsBytes(place, replacing)))) throw changed(path, "edited");
        // A command that is under way could read it.
        if (foreign && commands.size > 0) await beginMarking(bounds, marks);
        const mode = (old ? Number(old.mode) & 0o777 : 0o600) | (executable ? 0o100 : 0);
        await replaceFile(place, bytes, mode, foreign ? marks : undefined);
        if (!foreign) await marks.clear(place.real);
      }),
    remove: (path) =>
      besideCommands(async ({ root, locate }, marks) => {
        const real = await locate(path);
        if (real !== join(await locate(dirname(path)), basename(path))) return;
        await removeFile({ root, real });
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
      inTurn(async (bounds, marks) => {
        // A sweep would end the marking that a command still needs.
        if (commands.size === 0) await marks.sweep(bounds);
        const found = marks.under(await bounds.locate(path));
        // Where marks cannot be searched for, anything may be marked.
        const isUnknown = (isMarking || !marks.isComplete()) && path === ".";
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
          if (readsForeign || call.labels.includes("foreign")) await beginMarking(bounds, marks);
          commands.add(call);
        }
        async function end(bounds: Bounds, marks: Marks): Promise<void> {
          if (commands.size > 0 || !isMarking) return;
          isMarking = false;
          markingsEnded++;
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
const changed = (path: string, done: string): DidactylError =>
  new DidactylError("file_changed", `${path} changed meanwhile, so it was not ${done}. Try again.`);
