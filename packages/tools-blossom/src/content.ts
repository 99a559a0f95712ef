import { DidactylError } from "@didactyl/util";
import { hex } from "@scure/base";
import { fileTypeFromBuffer } from "file-type/core";
import mime from "mime/lite";
import type { Setup, Workspace } from "./options.ts";

export type Bytes = Uint8Array<ArrayBuffer>;

export const OPAQUE = "application/octet-stream";

export async function sha256Of(bytes: Bytes): Promise<string> {
  return hex.encode(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** The text in the first `limit` bytes, or undefined if they are not UTF-8 or, with its mark, UTF-16. */
export function textOf(bytes: Bytes, limit: number): string | undefined {
  const mark = hex.encode(bytes.subarray(0, 2));
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    const text = decoder.decode(bytes.subarray(0, limit), { stream: bytes.length > limit });
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export interface Kind {
  type: string;
  extension: string;
  isText: boolean;
}

export const extensionOf = (type: string): string | undefined => mime.getExtension(type) || undefined;

/** A sender's word for a type, if it is a registered one. Anything else could carry words of theirs. */
export function knownType(claimed: string | null | undefined): string | undefined {
  const type = claimed?.split(";")[0]?.trim().toLowerCase();
  return type && extensionOf(type) ? type : undefined;
}

export const typeOfName = (name: string): string | undefined => mime.getType(name) ?? undefined;

/** Goes by the bytes. `claimed` only says what sort of text a text is. */
export async function kindOf(bytes: Bytes, claimed?: string): Promise<Kind> {
  const sniffed = await fileTypeFromBuffer(bytes).catch(() => undefined);
  // Some signatures are two letters that a text may begin with, and a PDF may be all ASCII.
  if (sniffed?.ext === "pdf" || textOf(bytes, 8192) === undefined) {
    return { type: sniffed?.mime ?? OPAQUE, extension: sniffed?.ext ?? "bin", isText: false };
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
