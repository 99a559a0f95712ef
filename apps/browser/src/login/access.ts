import type { Signer } from "@didactyl/signer-interface";
import { encryptedStorage, indexedDbStorage } from "@didactyl/storage/indexeddb";
import { memoryStorage } from "@didactyl/util";
import type { Login } from "../session.ts";
import { type Lock, signOut } from "./stored.ts";

/** The result of signing in, whatever the method. */
export interface Access {
  pubkey: string;
  signer: Signer;
  /** What is stored in order to sign in again on the next visit. */
  lock: Lock;
  /** What the storage key is derived from. Without it nothing is stored. */
  secret?: Uint8Array;
  /** Made just now, so no relay holds state for it. */
  newKey?: boolean;
  /** Ends the signer's connections, if signing in is given up. */
  close?(): void;
}

const METHODS: Record<Lock["by"], Login["method"]> = {
  password: "key",
  link: "key",
  extension: "extension",
  script: "extension",
  bunker: "bunker",
  nothing: "read-only",
};

async function storageKey(secret: Uint8Array): Promise<CryptoKey> {
  const source = await crypto.subtle.importKey("raw", Uint8Array.from(secret), "HKDF", false, ["deriveKey"]);
  const info = new TextEncoder().encode("didactyl storage 1");
  return crypto.subtle.deriveKey(
    { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info },
    source,
    { name: "AES-GCM", length: 256 },
    false,
    ["encrypt", "decrypt"],
  );
}

export async function openLogin({ pubkey, signer, lock, secret }: Access): Promise<Login> {
  const storage = secret ? encryptedStorage(indexedDbStorage("didactyl"), await storageKey(secret)) : memoryStorage();
  return { method: METHODS[lock.by], pubkey, signer, storage, signOut };
}
