// Encrypted local storage for browsers. It follows no NIP: the data never leaves the device, and WebCrypto's AES-GCM
// (NIST SP 800-38D) works with a key that scripts cannot read out.
//
// An entry's key and value are encrypted together, under a random nonce. Keys name people, relays and skills, so the
// entry is stored under a name made of HMACs: one of its folder (the key's first path segment) and one of the whole
// key. That name is authenticated with the ciphertext, so entries cannot be swapped. What still shows is how many
// entries share a folder, and their sizes.

import { DidactylError, keyedQueue, type LocalStorage } from "@didactyl/util";
import { base64urlnopad as base64 } from "@scure/base";

const FORMAT = "1";
const NONCE_BYTES = 12;
const NAME_BYTES = 16;

const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);
const folderOf = (key: string): string => key.slice(0, key.indexOf("/") + 1);

/**
 * Encrypts what is kept in `inner` with `key`, an AES-GCM key that need not be extractable. With another key the
 * storage looks empty. Listing a prefix decrypts every entry that shares its first path segment.
 *
 * @example
 * const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
 * const storage = encryptedStorage(indexedDbStorage("my-agent"), key);
 */
export function encryptedStorage(inner: LocalStorage, key: CryptoKey): LocalStorage {
  const { subtle } = crypto;
  if (key.algorithm.name !== "AES-GCM") throw new DidactylError("bad_key", "Give encryptedStorage an AES-GCM key.");
  // An AES-GCM key cannot be used to derive others. So the HMAC key is the ciphertext of zeros under a zero nonce: it
  // is secret, and the same in every tab. That nonce is used for nothing else.
  const namingKey = subtle
    .encrypt({ name: "AES-GCM", iv: new Uint8Array(NONCE_BYTES) }, key, new Uint8Array(32))
    .then((secret) => subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]));
  const hash = async (text: string): Promise<string> =>
    base64.encode(new Uint8Array(await subtle.sign("HMAC", await namingKey, utf8(text)), 0, NAME_BYTES));
  const root = hash("root").then((name) => `${FORMAT}.${name}/`);
  const folderNameOf = async (folder: string): Promise<string> => `${await root}${await hash(`folder ${folder}`)}/`;
  const nameOf = async (path: string): Promise<string> =>
    (await folderNameOf(folderOf(path))) + (await hash(`key ${path}`));

  async function seal(name: string, entry: [string, string]): Promise<string> {
    const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const cipher = { name: "AES-GCM", iv, additionalData: utf8(name) };
    const sealed = await subtle.encrypt(cipher, key, utf8(JSON.stringify(entry)));
    return `${base64.encode(iv)}.${base64.encode(new Uint8Array(sealed))}`;
  }

  async function unseal([name, stored]: [string, string]): Promise<[string, string]> {
    try {
      const [iv, sealed = new Uint8Array()] = stored.split(".").map((part) => Uint8Array.from(base64.decode(part)));
      const plain = await subtle.decrypt({ name: "AES-GCM", iv, additionalData: utf8(name) }, key, sealed);
      return JSON.parse(new TextDecoder().decode(plain));
    } catch (cause) {
      throw new DidactylError("bad_storage", "Stored data is damaged. Sign out to wipe it.", { cause });
    }
  }

  // WebCrypto finishes its work in any order, and calls must take effect in theirs.
  const queue = keyedQueue();
  const inOrder = <Value>(work: () => Promise<Value>): Promise<Value> => queue.run("", work);

  return {
    get: (path) =>
      inOrder(async () => {
        const name = await nameOf(path);
        const stored = await inner.get(name);
        return stored === undefined ? undefined : (await unseal([name, stored]))[1];
      }),
    list: (prefix, { after = "", limit } = {}) =>
      inOrder(async () => {
        const stored = await inner.list(await (folderOf(prefix) ? folderNameOf(folderOf(prefix)) : root));
        return (await Promise.all(stored.map(unseal)))
          .filter(([path]) => path.startsWith(prefix) && path > after)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .slice(0, limit);
      }),
    write(changes) {
      const entries = Object.entries(changes);
      return inOrder(async () => {
        const sealed = entries.map(async ([path, value]) => {
          const name = await nameOf(path);
          return [name, value === undefined ? undefined : await seal(name, [path, value])];
        });
        await inner.write(Object.fromEntries(await Promise.all(sealed)));
      });
    },
  };
}
