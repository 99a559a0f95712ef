import type { Plugin } from "vite";

const COPY = "?late";
/** Large modules of which the first load needs only a part. They hold no state that their users must share. */
const SHARED = /\/(@noble\/(curves\/.*|hashes\/(sha2|_md|_u64))|@scure\/base\/index)\.js$/;
/** What loads on demand and needs the rest: ECDSA, SHA-512, base58 and the like. */
const LATE = /\/(@scure\/bip3[29]|@cashu|tools-(cashu|blossom)\/src|nostr-tools\/lib\/esm\/nip06\.js)/;

/**
 * A module goes whole into one chunk, with every export that any chunk uses. So seed phrases, the wallet and Blossom
 * get their own copy of a few, and the first load keeps only what it calls.
 */
export function lateCopies(): Plugin {
  return {
    name: "late-copies",
    apply: "build",
    enforce: "pre",
    async resolveId(source, importer) {
      if (!importer || !(LATE.test(importer) || importer.endsWith(COPY))) return null;
      const resolved = await this.resolve(source, importer);
      return resolved && SHARED.test(resolved.id) ? { ...resolved, id: resolved.id + COPY } : resolved;
    },
  };
}
