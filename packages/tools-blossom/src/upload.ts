import type { CallContext } from "@didactyl/core";
import type { Composed, Host } from "@didactyl/nostr";
import { codeOf, DidactylError } from "@didactyl/util";
import * as z from "zod";
import { createFileCipher, newSecret } from "./cipher.ts";
import {
  type Bytes,
  detectType,
  extensionOf,
  OCTET_STREAM,
  sha256Of,
  textOf,
  tooLarge,
  typeOfName,
  workspaceOf,
} from "./content.ts";
import { parsePerson, parseReference, type uploadInput } from "./inputs.ts";
import type { Setup } from "./options.ts";
import { type Failure, tryEach } from "./outcomes.ts";
import { request, requestJson } from "./request.ts";
import { retrieve, urlsForCall } from "./retrieve.ts";
import { serversFor } from "./servers.ts";

type Input = z.infer<typeof uploadInput>;

interface Content {
  bytes: Bytes;
  type: string;
  extension: string;
}

interface Stored {
  url: string;
  sha256: string;
  size: number;
  type: string;
  copies: string[];
  failed?: Failure[];
}

/** The longest text that is sent as a DM in place of a file. */
const MAX_DM_BYTES = 16_000;
/** A smaller file is sent whole before a server can close the connection. */
const ASK_FIRST_BYTES = 64 * 1024;
const CLEAR_REFUSALS = ["http_402", "http_413", "http_415"];
/** A server that does not know the question may give these too, as it does for any download. */
const LIKELY_REFUSALS = ["http_401", "http_403"];
const SECRET_KEY = /nsec1[02-9ac-hj-np-z]{58}/i;

async function readFile(setup: Setup, path: string): Promise<Bytes> {
  const file = await workspaceOf(setup).open(path);
  if (file.kind === "folder") throw new DidactylError("not_a_file", "That is a folder. Name a file in it.");
  try {
    if (file.size > setup.maxBytes) throw tooLarge(setup.maxBytes);
    return new Uint8Array(await file.read(0, file.size));
  } finally {
    await file.close();
  }
}

async function sourceOf(setup: Setup, input: Input, signal: AbortSignal): Promise<{ bytes: Bytes; claimed?: string }> {
  const { host, maxBytes } = setup;
  if (input.file) return { bytes: await readFile(setup, input.file), claimed: typeOfName(input.file) };
  if (!input.blob) return { bytes: new TextEncoder().encode(input.text) };
  const reference = parseReference(input.blob);
  return retrieve(host, { candidates: await urlsForCall(host, reference), sha256: reference.sha256, maxBytes }, signal);
}

async function contentOf(setup: Setup, input: Input, signal: AbortSignal): Promise<Content> {
  const { bytes, claimed } = await sourceOf(setup, input, signal);
  if (bytes.length > setup.maxBytes) throw tooLarge(setup.maxBytes);
  const { type, extension, isText } = await detectType(bytes, claimed);
  if (isText && SECRET_KEY.test(textOf(bytes, bytes.length) ?? "")) {
    throw new DidactylError("secret_key", "That holds a secret key (nsec1…), so nothing was sent. Leave the key out.");
  }
  return { bytes, type: input.type ?? type, extension: extensionOf(input.type ?? "") ?? extension };
}

/**
 * Asks whether a server would take the file (BUD-06). One that refuses an upload often closes the connection midway,
 * which looks like an outage. Servers need not know this request, so only a clear refusal rejects. A likely one is
 * returned.
 */
async function askFirst(
  host: Host,
  server: string,
  { bytes, type, sha256 }: Content & { sha256: string },
  signal: AbortSignal,
): Promise<unknown> {
  const headers = { "x-sha-256": sha256, "x-content-length": String(bytes.length), "x-content-type": type };
  const scope = { verb: "upload", sha256 } as const;
  try {
    await request(host, { url: `${server}/upload`, method: "HEAD", headers, scope }, signal);
  } catch (error) {
    signal.throwIfAborted();
    if (CLEAR_REFUSALS.includes(codeOf(error) ?? "")) throw error;
    if (LIKELY_REFUSALS.includes(codeOf(error) ?? "")) return error;
  }
  return undefined;
}

/** Sends the same bytes to every server. Each URL is built here, since one from a server would be foreign text. */
export async function store(host: Host, servers: string[], content: Content, signal: AbortSignal): Promise<Stored> {
  const { bytes, type, extension } = content;
  const sha256 = await sha256Of(bytes);
  const descriptor = z.object({ sha256: z.literal(sha256) });
  const headers = { "content-type": type, "x-sha-256": sha256 };
  const { done, failed } = await tryEach(servers, "No server took it.", async (server) => {
    const refusal = bytes.length > ASK_FIRST_BYTES && (await askFirst(host, server, { ...content, sha256 }, signal));
    const options = { url: `${server}/upload`, method: "PUT", headers, body: bytes } as const;
    const answer = await requestJson(host, { ...options, scope: { verb: "upload", sha256 } }, signal).catch((error) => {
      throw (codeOf(error) === "unreachable" && refusal) || error;
    });
    if (!descriptor.safeParse(answer).success) {
      throw new DidactylError("wrong_hash", "It did not confirm that it stored these bytes unchanged.");
    }
    return `${server}/${sha256}.${extension}`;
  });
  const [url = "", ...copies] = done;
  return { url, sha256, size: bytes.length, type, copies, failed };
}

/** Stores the file encrypted, and signs the kind 15 message that holds its key (NIP-17). */
async function storeEncrypted(
  host: Host,
  servers: string[],
  { bytes, type }: Content,
  to: string,
  call: CallContext,
): Promise<Composed & { stored: Stored }> {
  const original = await sha256Of(bytes);
  // A resumed call reuses the key, and so stores the same blob. The key is recorded under the file's hash, so a file
  // that changed meanwhile gets a new one: AES-GCM is broken by using one key and nonce for two contents.
  const secret = await call.once(`secret ${original}`, newSecret);
  const encrypted = await (await createFileCipher(secret)).encrypt(bytes);
  const stored = await store(host, servers, { bytes: encrypted, type: OCTET_STREAM, extension: "bin" }, call.signal);
  const tags = [
    ["file-type", type],
    ["encryption-algorithm", "aes-gcm"],
    ["decryption-key", secret.key],
    ["decryption-nonce", secret.nonce],
    ["x", stored.sha256],
    ["ox", original],
    ["size", String(stored.size)],
    ...stored.copies.map((url) => ["fallback", url]),
  ];
  const message = await host.compose({ to, text: stored.url, tags, file: true, protocol: "nip17" });
  return { ...message, stored: { ...stored, type } };
}

/** For someone whose client would not show a kind 15. A link is no way out, since it would make the file public. */
async function composeAsText(host: Host, { bytes }: Content, to: string): Promise<Composed> {
  const fits = bytes.length <= MAX_DM_BYTES && (await detectType(bytes)).isText;
  const text = fits ? textOf(bytes, bytes.length) : undefined;
  if (text?.trim()) return host.compose({ to, text, protocol: "nip04" });
  throw new DidactylError(
    "no_inbox",
    `This file cannot be sent: they seem to read only old-style (NIP-04) DMs, which can carry no file but a text of up to ${MAX_DM_BYTES} bytes. ` +
      "Nothing was uploaded. Do not upload it in public instead. They can ask again from a client with NIP-17.",
  );
}

export async function upload(setup: Setup, input: Input, call: CallContext): Promise<object> {
  const { host } = setup;
  const { signal } = call;
  if (!input.file) call.reads([]);
  if (!input.to)
    return store(host, await serversFor(host, input.server), await contentOf(setup, input, signal), signal);

  const to = parsePerson(host, input.to);
  const reads = (await host.protocolsOf?.(to)) ?? ["nip17"];
  const { id, parcels, stored } = await call.once("message", async (): Promise<Composed & { stored?: Stored }> => {
    if (!reads.includes("nip17")) return composeAsText(host, await contentOf(setup, input, signal), to);
    if (!host.signer.nip44)
      throw new DidactylError("no_cipher", "This signer lacks NIP-44, which a file message needs.");
    return storeEncrypted(host, await serversFor(host, input.server), await contentOf(setup, input, signal), to, call);
  });
  const { answered, failed } = await host.send(parcels);
  if (answered.length === 0 && failed.length > 0 && failed.every(({ temporary }) => !temporary)) {
    const what = stored
      ? "The file is stored, but every relay refused the message that holds its key."
      : "Every relay refused the message.";
    throw new DidactylError("refused", what);
  }
  const notes = [
    answered.length === 0 &&
      "No relay has taken the message yet. It is queued and goes out by itself. Do not send it again.",
    answered.length > 0 && stored && "It was sent as an attachment. The URL alone is of no use to anyone.",
    !stored && "Their client cannot show attachments, so the text itself is the message. Nothing was uploaded.",
    stored &&
      reads[0] === "nip04" &&
      "The client that they last wrote from may not show it. Tell them to look in one with NIP-17.",
  ];
  return { ...stored, encrypted: true, event_id: id, note: notes.filter(Boolean).join(" ") };
}
