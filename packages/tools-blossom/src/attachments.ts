// Reads the files that come with a message from the admin: an encrypted kind 15 file (see cipher.ts), files that `imeta`
// tags describe (NIP-92), or plain links (see links.ts). What the model can take is added to the message, sound is
// handed to the agent to transcribe, and the rest is saved in the workspace.

import type { Attached } from "@didactyl/core";
import { DidactylError, messageOf, startOf } from "@didactyl/util";
import { base64 } from "@scure/base";
import { createFileCipher, TAG_BYTES } from "./cipher.ts";
import { type Bytes, detectType, knownType, PDF, sha256Of, textOf, tooLarge } from "./content.ts";
import { hashIn, webUrl } from "./inputs.ts";
import { type Attachment, isCalledAudio } from "./links.ts";
import type { Setup } from "./options.ts";
import { request } from "./request.ts";
import { candidateUrls, readScope, retrieve } from "./retrieve.ts";
import { save } from "./saved.ts";
import { ownServers } from "./servers.ts";

const MAX_IMAGE_BYTES = 5_000_000;
const MAX_TEXT_BYTES = 32_000;
const MAX_LINKS = 4;
const MAX_FALLBACKS = 4;
/** The time limit for reading an attachment. The admin's conversation is held up until it is read. */
const MAX_WAIT_MS = 3 * 60_000;
/** The formats that vision models take. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** Phones and browsers record sound in these containers, whose first bytes look like a film's. */
const MAY_BE_AUDIO = /^(video\/(mp4|webm|3gpp2?|quicktime|(x-)?matroska)|application\/ogg)$/;

interface Received {
  bytes: Bytes;
  /** The MIME type that the sender or the server gave. */
  claimed?: string;
  /** Absent if it came encrypted. */
  url?: string;
}

/** The start of a PDF's text, or why it has none. It is always saved, so that the file tools can read on. */
async function fromPdf(setup: Setup, { bytes, url }: Received, signal: AbortSignal): Promise<Attached> {
  const notes = [`${url ?? "A file"}: ${PDF}, ${bytes.length} bytes.`];
  let text = "";
  try {
    const whole = (await setup.readPdf?.(bytes, signal)) ?? "";
    text = startOf(whole, MAX_TEXT_BYTES);
    if (text.length < whole.length)
      notes.push(`Only the start of its text follows. To read on, use the offset ${text.length}.`);
  } catch (error) {
    signal.throwIfAborted();
    notes.push(messageOf(error));
  }
  notes.push(await save(setup, bytes, "pdf", signal));
  return { text: `${notes.join(" ")}\n${text}`.trim(), images: [] };
}

async function toAttached(setup: Setup, file: Attachment, received: Received, signal: AbortSignal): Promise<Attached> {
  const { bytes, claimed, url } = received;
  const { type, extension, isText } = await detectType(bytes, claimed);
  if (type === PDF && setup.readPdf) return fromPdf(setup, received, signal);
  if (
    type.startsWith("audio/") ||
    (MAY_BE_AUDIO.test(type) && (isCalledAudio(file) || claimed?.startsWith("audio/")))
  ) {
    const note = url ? undefined : await save(setup, bytes, extension, signal);
    return { text: "", images: [], recordings: [{ bytes, extension, note }] };
  }
  const text = isText ? textOf(bytes, MAX_TEXT_BYTES) : undefined;
  const isImage = IMAGE_TYPES.includes(type);
  const isWhole = bytes.length <= (isImage ? MAX_IMAGE_BYTES : MAX_TEXT_BYTES) && (isImage || text !== undefined);
  const notes = [`${url ?? "A file"}: ${type}, ${bytes.length} bytes.`];
  if (!isWhole) {
    if (isImage) notes.push(`It is not shown, being over ${MAX_IMAGE_BYTES} bytes.`);
    else notes.push(text === undefined ? "It cannot be shown." : `Only the first ${MAX_TEXT_BYTES} bytes follow.`);
  }
  // An encrypted file is always saved. The tools can fetch a link again, but they never see a file's key.
  if (!isWhole || !url) notes.push(await save(setup, bytes, extension, signal));
  return {
    text: [notes.join(" "), ...(text === undefined ? [] : [text])].join("\n"),
    images: isImage && isWhole ? [`data:${type};base64,${base64.encode(bytes)}`] : [],
  };
}

/** Turns a failure into a note, so that the model can say what went wrong. */
async function orNote<Result>(
  { host }: Setup,
  subject: string,
  signal: AbortSignal,
  read: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | Attached> {
  const late = new AbortController();
  const cancel = host.clock.after(MAX_WAIT_MS, () => late.abort(new DidactylError("slow", "It took too long.")));
  try {
    return await read(AbortSignal.any([signal, late.signal]));
  } catch (error) {
    signal.throwIfAborted();
    return { text: `${subject} could not be read. ${messageOf(error)}`, images: [] };
  } finally {
    cancel();
  }
}

const valuesOf = ({ tags }: Attachment, name: string): string[] =>
  tags.flatMap(([key, value]) => (key === name && value?.trim()) || []);
const hashOf = (file: Attachment): string | undefined =>
  /^[\da-f]{64}$/i.exec(valuesOf(file, "x")[0] ?? "")?.[0].toLowerCase();
const urlsOf = (file: Attachment): string[] =>
  [file.url, ...valuesOf(file, "fallback").slice(0, MAX_FALLBACKS)].flatMap((each) => webUrl(each.trim())?.href ?? []);

/** Fetches, checks and decrypts a file. It needs no hash, since the cipher's tag vouches for the bytes. */
async function readEncrypted(setup: Setup, file: Attachment, signal: AbortSignal): Promise<Attached> {
  const { host, maxBytes } = setup;
  const tag = (name: string): string => valuesOf(file, name)[0] ?? "";
  if (!["aes-gcm", ""].includes(tag("encryption-algorithm").toLowerCase())) {
    throw new DidactylError("bad_cipher", "The message does not name aes-gcm, the only encryption that is read.");
  }
  if (Number(tag("size")) > maxBytes + TAG_BYTES) throw tooLarge(maxBytes);
  const cipher = await createFileCipher({ key: tag("decryption-key"), nonce: tag("decryption-nonce") });
  const [sha256, urls] = [hashOf(file), urlsOf(file)];
  const candidates = candidateUrls(urls, sha256 ?? (urls[0] && hashIn(new URL(urls[0]))), ownServers(host));
  const wanted = { candidates, sha256, maxBytes: maxBytes + TAG_BYTES, decrypt: cipher.decrypt };
  const { bytes } = await retrieve(host, wanted, signal);
  if (tag("ox") && tag("ox").toLowerCase() !== (await sha256Of(bytes))) {
    throw new DidactylError("wrong_hash", "Once decrypted, it does not match the hash in the message (ox).");
  }
  return toAttached(setup, file, { bytes, claimed: knownType(tag("file-type") || tag("m")) }, signal);
}

const isFile = (headers: Headers): boolean => knownType(headers.get("content-type")) !== "text/html";

/** Undefined if the link turns out to be a web page. */
async function readLink(setup: Setup, file: Attachment, signal: AbortSignal): Promise<Attached | undefined> {
  const { host, maxBytes } = setup;
  const { url } = file;
  const sha256 = hashOf(file) ?? hashIn(new URL(url));
  const candidates = candidateUrls(urlsOf(file), sha256, ownServers(host)).slice(1);
  /** Looks for the same blob at its fallbacks and on our own servers. */
  const copy = (): Promise<Received | undefined> =>
    retrieve(host, { candidates, sha256, maxBytes }, signal).catch(() => undefined);
  const options = { url, method: "GET", maxBytes, wants: isFile, scope: readScope(host, url, sha256) } as const;
  let received: Received;
  try {
    const { bytes, headers } = await request(host, options, signal);
    if (!isFile(headers)) return undefined;
    received = { bytes, url, claimed: knownType(headers.get("content-type")) };
  } catch (error) {
    const found = await copy();
    if (!found) throw error;
    return toAttached(setup, file, found, signal);
  }
  if (!sha256 || sha256 === (await sha256Of(received.bytes))) return toAttached(setup, file, received, signal);
  const found = await copy();
  if (found) return toAttached(setup, file, found, signal);
  // NIP-96 hosts recompress a picture and keep the original's hash in its address.
  const { text, ...rest } = await toAttached(setup, file, received, signal);
  return { text: `This does not match the hash that came with it, so its host has changed it.\n${text}`, ...rest };
}

export async function readAttachments(
  setup: Setup,
  links: Attachment[],
  signal: AbortSignal,
): Promise<Attached | undefined> {
  const read = links
    .slice(0, MAX_LINKS)
    .map((file) =>
      file.isEncrypted
        ? orNote(setup, "The file", signal, (each) => readEncrypted(setup, file, each))
        : orNote(setup, file.url, signal, (each) => readLink(setup, file, each)),
    );
  const found = (await Promise.all(read)).flatMap((each) => each ?? []);
  if (found.length === 0) return undefined;
  const rest = links.length > MAX_LINKS ? [`Only the first ${MAX_LINKS} links were read.`] : [];
  return {
    text: [...found.flatMap(({ text }) => text || []), ...rest].join("\n\n"),
    images: found.flatMap(({ images }) => images),
    recordings: found.flatMap(({ recordings = [] }) => recordings),
  };
}
