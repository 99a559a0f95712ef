export { type IndexedDbStorage, indexedDbStorage } from "./indexeddb/database.ts";
export { encryptedStorage } from "./indexeddb/encrypted.ts";
