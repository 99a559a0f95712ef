import { DidactylError, type LocalStorage } from "@didactyl/util";
import { base64urlnopad as base64 } from "@scure/base";

const FORMAT = "1";
const NONCE_BYTES = 12;
const NAME_BYTES = 16;

const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);
const folderOf = (key: string): string => key.slice(0, key.indexOf("/") + 1);

/**
 * Encrypts what is kept in `inner` under `key`, an AES-GCM key that need not be extractable.
 *
 * Keys name people, relays and skills, so they are hidden too: an entry is stored under keyed hashes of its first
 * path segment and of its whole key. What still shows is how many entries share a segment, and their sizes.
 * Under another `key` the storage looks empty. Listing decrypts the whole of a first segment.
 */
export function encryptedStorage(inner: LocalStorage, key: CryptoKey): LocalStorage {
  const { subtle } = crypto;
  if (key.algorithm.name !== "AES-GCM") throw new DidactylError("bad_key", "Give encryptedStorage an AES-GCM key.");
  // The zero nonce encrypts this one block and nothing else, so the result is a secret that every tab can work out.
  const namingKey = subtle
    .encrypt({ name: "AES-GCM", iv: new Uint8Array(NONCE_BYTES) }, key, new Uint8Array(32))
    .then((secret) => subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]));
  const hash = async (text: string): Promise<string> =>
    base64.encode(new Uint8Array(await subtle.sign("HMAC", await namingKey, utf8(text)), 0, NAME_BYTES));
  const root = hash("root").then((name) => `${FORMAT}.${name}/`);
  const placeOf = async (folder: string): Promise<string> => `${await root}${await hash(`folder ${folder}`)}/`;
  const nameOf = async (path: string): Promise<string> => (await placeOf(folderOf(path))) + (await hash(`key ${path}`));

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
  let last: Promise<unknown> = Promise.resolve();
  function inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  }

  return {
    get: (path) =>
      inTurn(async () => {
        const name = await nameOf(path);
        const stored = await inner.get(name);
        return stored === undefined ? undefined : (await unseal([name, stored]))[1];
      }),
    list: (prefix, { after = "", limit } = {}) =>
      inTurn(async () => {
        const stored = await inner.list(await (folderOf(prefix) ? placeOf(folderOf(prefix)) : root));
        return (await Promise.all(stored.map(unseal)))
          .filter(([path]) => path.startsWith(prefix) && path > after)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .slice(0, limit);
      }),
    write(changes) {
      const entries = Object.entries(changes);
      return inTurn(async () => {
        const sealed = entries.map(async ([path, value]) => {
          const name = await nameOf(path);
          return [name, value === undefined ? undefined : await seal(name, [path, value])];
        });
        await inner.write(Object.fromEntries(await Promise.all(sealed)));
      });
    },
  };
}
