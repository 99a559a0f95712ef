import type { Host } from "@didactyl/nostr";

/** A file that `Workspace.open` gave. Whoever opened it closes it. */
export interface OpenFile {
  kind: "file";
  size: number;
  /** When it was last written, in milliseconds since 1970. */
  modifiedAt?: number;
  read(offset: number, length: number): Promise<Uint8Array>;
  close(): Promise<void>;
}

/** The part of the file tools' workspace that this pack uses. A path that leads out of it must throw. */
export interface Workspace {
  open(path: string): Promise<OpenFile | { kind: "folder"; names?: string[] }>;
  write(path: string, bytes: Uint8Array, options: { foreign: boolean; signal?: AbortSignal }): Promise<void>;
  /** Deletes a file, and never what a link points to. Old attachments are pruned only with this, and a folder's `names`. */
  remove?(path: string): Promise<void>;
}

export interface BlossomOptions {
  /** Where files are read and saved. Without one the tools take and give only text and references. */
  workspace?: Workspace | ((host: Host) => Workspace);
  /** The largest file that is sent or fetched, before encryption. 100 MB unless set. */
  maxBytes?: number;
  /** Gives a PDF's text, or rejects with the reason. `createPdfReader` of `@didactyl/tools-local` makes one. */
  readPdf?(bytes: Uint8Array, signal: AbortSignal): Promise<string>;
}

/** What every part of the pack is handed. */
export interface Setup extends Pick<BlossomOptions, "readPdf"> {
  host: Host;
  workspace?: Workspace;
  maxBytes: number;
}
