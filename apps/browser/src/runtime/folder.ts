import { createStore, del, get, set } from "idb-keyval";

type Access = { mode: "readwrite" };

// Chromium's part of the File System Access API, which TypeScript's DOM types leave out.
interface FolderHandle extends FileSystemDirectoryHandle {
  queryPermission(access: Access): Promise<PermissionState>;
  requestPermission(access: Access): Promise<PermissionState>;
}
declare const showDirectoryPicker: ((access: Access) => Promise<FolderHandle>) | undefined;

/** The folder that the user picked, the same in every tab. */
export interface Folder {
  handle(): FolderHandle | undefined;
  /** Reads it afresh, for when another tab has just picked one. */
  load(): Promise<void>;
  name(): string | undefined;
  pick(): Promise<void>;
  forget(): Promise<void>;
}

const DATABASE = "didactyl-folder";
const KEY = "v1";

/**
 * Undefined where the browser has no picker. The handle has its own database: the encrypted storage holds only text.
 */
export async function openFolder(onChange: () => void): Promise<Folder | undefined> {
  if (typeof showDirectoryPicker !== "function") return undefined;
  const channel = new BroadcastChannel(DATABASE);
  let handle: FolderHandle | undefined;
  const store = createStore(DATABASE, "handles");

  async function load(): Promise<void> {
    handle = await get(KEY, store);
    onChange();
  }
  async function save(next: FolderHandle | undefined): Promise<void> {
    await (next ? set(KEY, next, store) : del(KEY, store));
    handle = next;
    channel.postMessage(null);
    onChange();
  }
  channel.onmessage = load;
  await load();

  return {
    load,
    handle: () => handle,
    name: () => handle?.name,
    forget: () => save(undefined),
    pick: () =>
      showDirectoryPicker({ mode: "readwrite" }).then(save, (error) => {
        const wasCancelled = error instanceof DOMException && error.name === "AbortError";
        if (!wasCancelled) throw error;
      }),
  };
}
