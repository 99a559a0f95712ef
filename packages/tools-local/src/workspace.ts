/** An open file. Whoever opened it closes it. */
export interface WorkspaceFile {
  kind: "file";
  size: number;
  /** It may hold text by someone other than the admin or the agent. */
  foreign: boolean;
  /** Gives fewer bytes only at the end of the file. */
  read(offset: number, length: number): Promise<Uint8Array>;
  close(): Promise<void>;
}

export interface WorkspaceFolder {
  kind: "folder";
  /** In order. A folder's name ends in a slash. */
  names: string[];
  /** One of the names may have been chosen by someone other than the admin or the agent. */
  foreign: boolean;
}

/** The one folder that tools may use. Paths start there, and one that leads out of it is refused with a throw. */
export interface Workspace {
  open(path: string): Promise<WorkspaceFile | WorkspaceFolder>;
  /**
   * Replaces a whole file in one step, making its folders. `foreign` is remembered, and reported by `open`. With
   * `replacing`, it should throw unless the file still holds those bytes, so that an edit undoes nobody's change.
   */
  write(
    path: string,
    bytes: Uint8Array,
    options: { foreign: boolean; signal?: AbortSignal; replacing?: Uint8Array },
  ): Promise<void>;
}
