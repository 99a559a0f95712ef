// NIP-04's cipher, with PKCS #7 padding. It is a module of its own so that the page can put Web Crypto in its place.
import { cbc } from "@noble/ciphers/aes.js";

export async function encrypt(key: Uint8Array, iv: Uint8Array, plaintext: Uint8Array): Promise<Uint8Array> {
  return cbc(key, iv).encrypt(plaintext);
}

export async function decrypt(key: Uint8Array, iv: Uint8Array, ciphertext: Uint8Array): Promise<Uint8Array> {
  return cbc(key, iv).decrypt(ciphertext);
}
