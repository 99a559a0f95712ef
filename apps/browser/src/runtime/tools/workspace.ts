import { folderListing, type Workspace, type WorkspaceMarks } from "@didactyl/tools-local";
import { DidactylError, type LocalStorage } from "@didactyl/util";
import type { Folder } from "../folder.ts";

type Directory = FileSystemDirectoryHandle & { values(): AsyncIterable<FileSystemHandle> };

interface FolderWorkspace extends Workspace, WorkspaceMarks {
  remove(path: string): Promise<void>;
}

/** The picked folder, if there is one and the browser still lets the page write to it. */
export async function grantedFolder(folder: Folder): Promise<FileSystemDirectoryHandle | undefined> {
  const handle = folder.handle();
  return (await handle?.queryPermission({ mode: "readwrite" })) === "granted" ? handle : undefined;
}

function namesIn(path: string): string[] {
  const names = path.split(/[/\\]/).filter((name) => name && name !== ".");
  if (!names.includes("..") && !/^([/\\]|~\/|[a-z]:)/i.test(path)) return names;
  throw new DidactylError("outside_workspace", "Give a path inside the picked folder, such as notes/today.md.");
}

function explain(error: unknown): never {
  const messages: Record<string, string> = {
    NotFoundError: 'There is no such file or folder. Read "." to see what there is.',
    TypeMismatchError: "That path takes a file for a folder, or a folder for a file.",
  };
  const message = error instanceof DOMException ? messages[error.name] : undefined;
  throw message ? new DidactylError("bad_path", message) : error;
}

/**
 * A picked folder as a workspace. `noAccess` is the error's text for when the page may not use the folder.
 *
 * `marks` records the files that were written by a run that had read foreign text. A page cannot learn a folder's full
 * path, or whether its disk tells upper from lower case. To be safe, any entry with the same name as a marked one
 * counts as foreign.
 */
export function folderWorkspace(picked: Folder, marks: LocalStorage, noAccess: string): FolderWorkspace {
  async function root(): Promise<FileSystemDirectoryHandle> {
    const handle = await grantedFolder(picked);
    if (handle) return handle;
    throw new DidactylError("no_folder", noAccess);
  }
  const prefixOf = (name = ""): string => `${encodeURIComponent(name.normalize().toLowerCase())}/`;
  const markOf = (names: string[]): string => prefixOf(names.at(-1)) + encodeURIComponent(names.join("/"));
  async function anyForeign(names: string[]): Promise<boolean> {
    const marked = new Set((await marks.list("")).map(([key]) => key.slice(0, key.indexOf("/") + 1)));
    return names.some((name) => marked.has(prefixOf(name)));
  }
  async function descend(from: FileSystemDirectoryHandle, names: string[], create = false): Promise<Directory> {
    let folder = from;
    for (const name of names) folder = await folder.getDirectoryHandle(name, { create });
    return folder as Directory;
  }

  const open: Workspace["open"] = async (path) => {
    const names = namesIn(path);
    const parent = await descend(await root(), names.slice(0, -1));
    const name = names.at(-1);
    const entry = name && (await parent.getFileHandle(name).catch(() => undefined));
    if (entry) {
      const file = await entry.getFile();
      return {
        kind: "file",
        size: file.size,
        modifiedAt: file.lastModified,
        foreign: await anyForeign([name]),
        read: async (offset, length) => new Uint8Array(await file.slice(offset, offset + length).arrayBuffer()),
        close: async () => {},
      };
    }
    const entries: { name: string; isFolder: boolean }[] = [];
    for await (const each of (await descend(parent, names.slice(-1))).values())
      entries.push({ name: each.name, isFolder: each.kind === "directory" });
    return folderListing(entries, await anyForeign(entries.map((each) => each.name)));
  };

  const write: Workspace["write"] = async (path, bytes, { foreign, signal, replacing }) => {
    const names = namesIn(path);
    const name = names.at(-1);
    if (!name) throw new DidactylError("bad_path", "Give a file's name.");
    const top = await root();
    const mark = (depth: number): string => markOf([top.name, ...names.slice(0, depth)]);
    signal?.throwIfAborted();
    if (foreign) await marks.write(Object.fromEntries(names.map((_, index) => [mark(index + 1), "1"])));
    const file = await (await descend(top, names.slice(0, -1), true)).getFileHandle(name, { create: !replacing });
    const now = replacing && new Uint8Array(await (await file.getFile()).arrayBuffer());
    if (now && (now.length !== replacing.length || now.some((byte, index) => byte !== replacing[index])))
      throw new DidactylError("file_changed", "The file changed meanwhile, so it was not edited. Try again.");
    // The browser writes to a copy, which takes the file's place on close.
    const stream = await file.createWritable();
    await stream.write(bytes.slice());
    await stream.close();
    if (!foreign) await marks.write({ [mark(names.length)]: undefined });
  };

  async function remove(path: string): Promise<void> {
    const names = namesIn(path);
    const top = await root();
    await (await descend(top, names.slice(0, -1))).removeEntry(names.at(-1) ?? "");
    await marks.write({ [markOf([top.name, ...names])]: undefined });
  }

  /** Each mark's key, and its path without the picked folder's name. Marks from earlier folders count too. */
  async function allMarks(): Promise<[key: string, path: string][]> {
    const pathOf = (key: string): string => decodeURIComponent(key.slice(key.indexOf("/") + 1)).replace(/^[^/]*\//, "");
    return (await marks.list("")).map(([key]) => [key, pathOf(key)]);
  }
  const isUnder = (path: string, folder: string): boolean => !folder || `${path}/`.startsWith(`${folder}/`);
  /** A mark elsewhere with the same name counts as this path's own, as it does for `open`. */
  async function marksAt(typed: string): Promise<[key: string, path: string][]> {
    const names = namesIn(typed);
    return (await allMarks()).filter(
      ([key, path]) => isUnder(path, names.join("/")) || key.startsWith(prefixOf(names.at(-1))),
    );
  }
  const marked = async (path = "."): Promise<string[]> =>
    [...new Set((await marksAt(path)).map(([, each]) => each))].sort();

  async function trust(typed = "."): Promise<void> {
    const path = namesIn(typed).join("/");
    const trusted = (await allMarks()).filter(([, each]) => isUnder(each, path) || isUnder(path, each));
    await marks.write(Object.fromEntries(trusted.map(([key]) => [key, undefined])));
  }

  return {
    remove,
    marked,
    trust,
    open: (path) => open(path).catch(explain),
    write: (...given) => write(...given).catch(explain),
  };
}
