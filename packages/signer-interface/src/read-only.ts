import { DidactylError } from "@didactyl/util";
import { parsePublicKey } from "./keys.ts";
import type { Signer } from "./signer.ts";

/**
 * A signer for looking at what an npub, nprofile or hex key has made public. All else rejects with `read_only`.
 *
 * @example
 * transport.open({ signer: readOnlySigner("npub1…") });
 */
export function readOnlySigner(publicKey: string): Signer {
  const pubkey = parsePublicKey(publicKey);
  const refuse = (action: string) => async (): Promise<never> => {
    throw new DidactylError(
      "read_only",
      `A public key alone cannot ${action}. Sign in with the secret key, an extension or a bunker.`,
    );
  };
  const cipher = { encrypt: refuse("encrypt"), decrypt: refuse("decrypt") };
  return { local: true, getPublicKey: async () => pubkey, signEvent: refuse("sign"), nip04: cipher, nip44: cipher };
}
