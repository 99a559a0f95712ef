import { isSignerAway } from "@didactyl/nostr";
import type { Cipher, Signer } from "@didactyl/signer-interface";
import { messageOf } from "@didactyl/util";

export interface WatchedSigner {
  signer: Signer;
  /** Why the signer last refused or gave no answer, until it has done that sort of work again. */
  error(): string | undefined;
}

/** Notices when an extension or a bunker stops working, and when it works again. */
export function watchSigner(inner: Signer, onChange: () => void): WatchedSigner {
  /** Apart, as a signer may go on encrypting while it refuses to sign. */
  const failures = new Map<"sign" | "cipher", string>();
  const error = (): string | undefined => [...failures.values()][0];

  async function watched<Value>(sort: "sign" | "cipher", work: Promise<Value>): Promise<Value> {
    function note(failure?: string): void {
      const before = error();
      if (failure) failures.set(sort, failure);
      else failures.delete(sort);
      if (error() !== before) onChange();
    }
    try {
      const value = await work;
      note();
      return value;
    } catch (cause) {
      if (isSignerAway(cause)) note(messageOf(cause));
      throw cause;
    }
  }

  const watchedCipher = (cipher: Cipher | undefined): Cipher | undefined =>
    cipher && {
      encrypt: (...input) => watched("cipher", cipher.encrypt(...input)),
      decrypt: (...input) => watched("cipher", cipher.decrypt(...input)),
    };

  if (inner.local) return { signer: inner, error };
  return {
    error,
    signer: {
      getPublicKey: (...input) => inner.getPublicKey(...input),
      signEvent: (...input) => watched("sign", inner.signEvent(...input)),
      get nip04() {
        return watchedCipher(inner.nip04);
      },
      get nip44() {
        return watchedCipher(inner.nip44);
      },
    },
  };
}
