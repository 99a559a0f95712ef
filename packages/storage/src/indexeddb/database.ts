import { DidactylError, type LocalStorage } from "@didactyl/util";

const VERSION = 1;
const STORE = "entries";

export interface IndexedDbStorage extends LocalStorage {
  /** Later calls are refused. */
  close(): Promise<void>;
  /** Deletes the database. Every tab that has it open is refused from then on, so none can bring it back. */
  wipe(): Promise<void>;
}

const resultOf = <Value>(request: IDBRequest<Value>): Promise<Value> =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

function explained(cause: unknown): DidactylError {
  const messages: Record<string, string> = {
    VersionError: "This browser's data was saved by a newer Didactyl. Reload the page to update it.",
    QuotaExceededError: "The browser has no room left for this page's data. Free some disk space.",
    InvalidStateError: "This page's data was closed or wiped. Reload the page.",
  };
  const message = cause instanceof Error ? messages[cause.name] : undefined;
  return new DidactylError("storage", message ?? `The browser's storage failed: ${cause}`, { cause });
}

/**
 * Local storage in the IndexedDB database `name`, which is made if need be.
 *
 * @example
 * const storage = indexedDbStorage("my-agent");
 * await storage.write({ "notes/first": "Hello" });
 */
export function indexedDbStorage(name: string): IndexedDbStorage {
  const opening = indexedDB.open(name, VERSION);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const opened = resultOf(opening).then((database) => {
    database.onversionchange = () => database.close();
    return database;
  });
  // A failure to open is reported by each later call, and must not also be an unhandled rejection.
  opened.catch(() => {});

  /** IndexedDB runs transactions in the order they were begun, which here is the order of the calls. */
  async function transact<Value>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => () => Value) {
    try {
      const transaction = (await opened).transaction(STORE, mode, { durability: "strict" });
      return await new Promise<Value>((resolve, reject) => {
        transaction.onabort = () => reject(transaction.error);
        try {
          const result = work(transaction.objectStore(STORE));
          transaction.oncomplete = () => resolve(result());
        } catch (error) {
          reject(error);
          transaction.abort();
        }
      });
    } catch (error) {
      throw explained(error);
    }
  }

  const close = (): Promise<void> =>
    opened.then(
      (database) => database.close(),
      () => {},
    );

  return {
    close,
    get: (key) =>
      transact("readonly", (store) => {
        const request = store.get(key);
        return (): string | undefined => request.result;
      }),
    list: (prefix, { after = "", limit } = {}) =>
      transact("readonly", (store): (() => [string, string][]) => {
        const end = `${prefix}\uffff`;
        if (after >= end || limit === 0) return () => [];
        const range = after < prefix ? IDBKeyRange.bound(prefix, end) : IDBKeyRange.bound(after, end, true);
        const [keys, values] = [store.getAllKeys(range, limit), store.getAll(range, limit)];
        return () => keys.result.map((key, index) => [String(key), values.result[index]]);
      }),
    write: (changes) =>
      transact("readwrite", (store) => {
        for (const [key, value] of Object.entries(changes)) {
          if (value === undefined) store.delete(key);
          else store.put(value, key);
        }
        return () => {};
      }),
    async wipe() {
      await close();
      await resultOf(indexedDB.deleteDatabase(name));
    },
  };
}
