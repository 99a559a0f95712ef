import type { WorkspaceFolder } from "./workspace.ts";

/**
 * What `Workspace.open` returns for a folder, made from its entries: sorted names, with a slash after each folder's.
 *
 * @example
 * folderListing(await readdir(path, { withFileTypes: true }), (entry) => entry.isDirectory(), false);
 */
export function folderListing<Entry extends { name: string }>(
  entries: Entry[],
  isFolder: (entry: Entry) => boolean,
  foreign: boolean,
): WorkspaceFolder {
  return { kind: "folder", names: entries.map((entry) => entry.name + (isFolder(entry) ? "/" : "")).sort(), foreign };
}
