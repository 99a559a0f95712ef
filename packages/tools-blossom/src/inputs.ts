import type { Host } from "@didactyl/nostr";
import { bareIdentifier, parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";

const word = z.string().trim().max(2000);
/** Models fill optional fields with "" when they mean to leave them out. */
const optional = (description: string) =>
  word
    .transform((text) => text || undefined)
    .optional()
    .describe(description);
const blob = word.describe("Its URL or SHA-256");
const server = optional("Only if the user names one. Default: your own servers");

export const uploadInput = z
  .object({
    text: z.string().optional().describe("The content itself"),
    file: optional("Or a path in the working directory"),
    blob: optional("Or the URL or SHA-256 of a blob to copy"),
    type: optional("MIME type, if it cannot be told from the content"),
    to: optional('npub or "admin": encrypt it and send it to them in a DM'),
    server,
  })
  .refine(({ text, file, blob }) => [text, file, blob].filter(Boolean).length === 1, "Give one of text, file or blob.")
  .refine(({ type }) => !type || /^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/.test(type), "Give a type such as text/csv.");
export const downloadInput = z.object({ blob, file: optional("Save it at this path"), server });
export const blobInput = z.object({ blob, server });
export const listInput = z.object({
  pubkey: optional('npub or "admin". Default: you'),
  limit: z.int().min(1).max(100).default(20),
  cursor: optional("next_cursor of a list. Give its server too"),
  server,
});

export interface Reference {
  sha256: string;
  url?: string;
}

/** The blob's hash in a URL: the last run of 64 hex digits in its path (BUD-03). */
export function hashIn(url: URL): string | undefined {
  return url.pathname
    .toLowerCase()
    .match(/(?<![\da-f])[\da-f]{64}(?![\da-f])/g)
    ?.at(-1);
}

/** An http or https URL without a user name or password, or else undefined. */
export function webUrl(text: string): URL | undefined {
  const url = /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  return url?.username || url?.password ? undefined : url;
}

const withScheme = (text: string): string => (text.includes("://") ? text : `https://${text}`);

export function parseReference(text: string): Reference {
  const bare = /^(?:blossom:|sha256:)?([\da-f]{64})(?:\.\w+)?$/i.exec(text)?.[1];
  if (bare) return { sha256: bare.toLowerCase() };
  const url = webUrl(withScheme(text));
  const sha256 = url && hashIn(url);
  if (sha256) return { sha256, url: url.href };
  throw new DidactylError("bad_blob", "That names no blob. Give its SHA-256 (64 hex digits), or a URL that holds it.");
}

/** BUD-01 puts every endpoint at the root, so a server is its origin. */
export function parseServer(text: string): string {
  const url = webUrl(withScheme(text));
  if (url) return url.origin;
  throw new DidactylError("bad_server", "That is not a server's address. Use the form https://host.");
}

export function parsePerson(host: Host, text: string): string {
  const name = bareIdentifier(text);
  const pubkey = name === "admin" ? host.admin() : name === "me" ? host.pubkey : parsePublicKey(text);
  if (!pubkey) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
  return pubkey;
}
