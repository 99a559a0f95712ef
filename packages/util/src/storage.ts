/** Keys to new values. `undefined` deletes. */
export type Changes = Record<string, string | undefined>;

export interface ListOptions {
  /** Only keys greater than this one. */
  after?: string;
  limit?: number;
}

export interface WriteOptions {
  /** This write and all before it must also outlive a power cut, at the price of waiting for the disk. */
  durable?: boolean;
}

/** Local storage: an ordered map of text. Keys are ASCII. Calls take effect in the order they were made. */
export interface LocalStorage {
  get(key: string): Promise<string | undefined>;
  /** Entries whose key starts with `prefix`, in key order. */
  list(prefix: string, options?: ListOptions): Promise<[key: string, value: string][]>;
  /** All of the changes or none, and they outlive the process once this resolves. */
  write(changes: Changes, options?: WriteOptions): Promise<void>;
}

/**
 * Storage that ends with the process.
 *
 * @example
 * const storage = memoryStorage();
 * await storage.write({ "notes/1": "Hello" });
 */
export function memoryStorage(): LocalStorage {
  // Split by the first path segment, so that listing one folder does not scan the others.
  const folders = new Map<string, Map<string, string>>();
  const folderOf = (key: string): string => key.slice(0, key.indexOf("/") + 1);
  return {
    get: async (key) => folders.get(folderOf(key))?.get(key),
    async list(prefix, { after = "", limit } = {}) {
      const searched = folderOf(prefix) ? [folders.get(folderOf(prefix)) ?? []] : [...folders.values()];
      return searched
        .flatMap((folder) => [...folder])
        .filter(([key]) => key.startsWith(prefix) && key > after)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .slice(0, limit);
    },
    async write(changes) {
      for (const [key, value] of Object.entries(changes)) {
        const folder = folders.get(folderOf(key)) ?? new Map<string, string>();
        folders.set(folderOf(key), folder);
        if (value === undefined) folder.delete(key);
        else folder.set(key, value);
      }
    },
  };
}

/**
 * A view of `storage` that puts `prefix` before every key, so that its user can reach no other keys.
 *
 * @example
 * await prefixedStorage(storage, "diary/").write({ today: "Rain" }); // Writes the key "diary/today".
 */
export function prefixedStorage(storage: LocalStorage, prefix: string): LocalStorage {
  return {
    get: (key) => storage.get(prefix + key),
    async list(start, { after, limit } = {}) {
      const entries = await storage.list(prefix + start, { after: after && prefix + after, limit });
      return entries.map(([key, value]) => [key.slice(prefix.length), value]);
    },
    write: (changes, options) =>
      storage.write(Object.fromEntries(Object.entries(changes).map(([key, value]) => [prefix + key, value])), options),
  };
}

/** @deprecated Use `prefixedStorage`. */
export const storageCorner = prefixedStorage;
