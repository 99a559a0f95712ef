import type { WorkspaceFolder } from "./workspace.ts";

/**
 * What `Workspace.open` returns for a folder, made from its entries: sorted names, with a slash after each folder's.
 *
 * @example
 * folderListing([{ name: "notes", isFolder: true }, { name: "a.md", isFolder: false }], false).names;
 * // ["a.md", "notes/"]
 */
export function folderListing(entries: { name: string; isFolder: boolean }[], foreign: boolean): WorkspaceFolder {
  return { kind: "folder", names: entries.map(({ name, isFolder }) => (isFolder ? `${name}/` : name)).sort(), foreign };
}
