// What a tool pack can lend the agent for the files of its skills.

/** One file of a folder. Its path has `/` between names. */
export interface PackedFile {
  path: string;
  bytes: Uint8Array;
  executable?: boolean;
}

/** Servers that keep bytes under their SHA-256, as Blossom's do. */
export interface BlobStore {
  /** Gives the servers that took it, which is none if none is set up. Rejects if all of them refuse. */
  put(bytes: Uint8Array, signal: AbortSignal): Promise<string[]>;
  /** Looks on our own servers and on `servers`. Rejects unless it finds bytes with that hash. */
  get(blob: { sha256: string; size: number; servers: string[] }, signal: AbortSignal): Promise<Uint8Array>;
  remove(sha256: string, signal: AbortSignal): Promise<void>;
}

/** Folders that the shell can read, one for each skill. */
export interface SkillFolders {
  /** Makes the folder `name` hold these files, and gives its path. `foreign` ones are marked as others' text. */
  place(name: string, files: PackedFile[], options: { foreign: boolean }): Promise<string>;
  /** Deletes the other folders. */
  keepOnly(names: string[]): Promise<void>;
}
