import { DidactylError, encodingOf } from "@didactyl/util";
import { hex } from "@scure/base";
import { fileTypeFromBuffer } from "file-type/core";
import mime from "mime/lite";
import type { Setup, Workspace } from "./options.ts";

export type Bytes = Uint8Array<ArrayBuffer>;

export const OCTET_STREAM = "application/octet-stream";
export const PDF = "application/pdf";

export async function sha256Of(bytes: Bytes): Promise<string> {
  return hex.encode(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** The text in the first `limit` bytes. Undefined unless they are UTF-8, or UTF-16 with a byte order mark. */
export function textOf(bytes: Bytes, limit: number): string | undefined {
  try {
    const decoder = new TextDecoder(encodingOf(bytes), { fatal: true });
    const text = decoder.decode(bytes.subarray(0, limit), { stream: bytes.length > limit });
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export interface FileType {
  type: string;
  extension: string;
  isText: boolean;
}

export const extensionOf = (type: string): string | undefined => mime.getExtension(type) || undefined;

/**
 * The claimed MIME type, if it is a registered one. Any other is dropped, because it could be arbitrary foreign text.
 */
export function knownType(claimed: string | null | undefined): string | undefined {
  const type = claimed?.split(";")[0]?.trim().toLowerCase();
  return type && extensionOf(type) ? type : undefined;
}

export const typeOfName = (name: string): string | undefined => mime.getType(name) ?? undefined;

/** Tells a file's type from its bytes. `claimed` is used only to choose between kinds of text, such as CSV and JSON. */
export async function detectType(bytes: Bytes, claimed?: string): Promise<FileType> {
  const sniffed = await fileTypeFromBuffer(bytes).catch(() => undefined);
  // Being valid text counts for more than a file signature, since some signatures are just two letters. PDF is the
  // exception, since one may be all ASCII.
  if (sniffed?.ext === "pdf" || textOf(bytes, 8192) === undefined) {
    return { type: sniffed?.mime ?? OCTET_STREAM, extension: sniffed?.ext ?? "bin", isText: false };
  }
  const type = claimed && /^text\/|(json|xml|yaml|toml)$/.test(claimed) ? claimed : "text/plain";
  return { type, extension: extensionOf(type) ?? "txt", isText: true };
}

export function tooLarge(maxBytes: number): DidactylError {
  return new DidactylError("too_large", `It is over the limit of ${maxBytes.toLocaleString("en")} bytes.`);
}

export function workspaceOf({ workspace }: Setup): Workspace {
  if (workspace) return workspace;
  throw new DidactylError("no_workspace", "There is no working directory here, so files cannot be read or saved.");
}
