// Kind 15 as another client would do it, on Node's own cipher.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { composeMessage, systemClock } from "@didactyl/nostr";
import { sha256 } from "./server.ts";

function chunk(name, data) {
  const body = Buffer.concat([Buffer.from(name), data]);
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  return Buffer.concat([word(data.length), body, word(crc32(body))]);
}

/** One black pixel. */
export const PNG = Buffer.concat([
  Buffer.from("89504e470d0a1a0a", "hex"),
  chunk("IHDR", Buffer.from([0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0])),
  chunk("IDAT", deflateSync(Buffer.alloc(2))),
  chunk("IEND", Buffer.alloc(0)),
]);
export const PNG_URL = `data:image/png;base64,${PNG.toString("base64")}`;

/** Puts `plain` on a server, encrypted. Gives the message's URL and its tags by name. */
export function sealed(server, plain, { nonceBytes = 12, encoding = "hex", origin = server.url } = {}) {
  const [key, nonce] = [randomBytes(32), randomBytes(nonceBytes)];
  const cipher = createCipheriv("aes-256-gcm", key, nonce);
  const x = server.put(Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]));
  return {
    url: `${origin}/${x}`,
    "encryption-algorithm": "aes-gcm",
    "decryption-key": key.toString(encoding),
    "decryption-nonce": nonce.toString(encoding),
    x,
    ox: sha256(plain),
  };
}

/** The gift wrap in which `person` sends such a file. */
export async function fileMessage({ pubkey, signer }, to, { url, ...tags }) {
  const runtime = { pubkey, signer, clock: systemClock, stopping: new AbortController().signal };
  const draft = { to, text: url, tags: Object.entries(tags), file: true, protocol: "nip17" };
  return (await composeMessage(runtime, draft)).parcels[0].events[0];
}

/** The file that a received message holds the key to. */
export function opened(server, message) {
  const tags = Object.fromEntries(message.tags);
  const { bytes } = server.blobs.get(tags.x);
  const [key, nonce] = [tags["decryption-key"], tags["decryption-nonce"]].map((text) => Buffer.from(text, "hex"));
  const decipher = createDecipheriv("aes-256-gcm", key, nonce).setAuthTag(bytes.subarray(-16));
  return Buffer.concat([decipher.update(bytes.subarray(0, -16)), decipher.final()]);
}

export const isFileMessage = ({ tags }) => tags.some(([name]) => name === "decryption-key");
