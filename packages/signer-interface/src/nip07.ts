import { type Clock, DidactylError, systemClock } from "@didactyl/util";
import * as z from "zod";
import { parsePublicKey } from "./keys.ts";
import {
  type CipherName,
  checkedCipher,
  checkedSignature,
  Refusal,
  switchedAccount,
  unavailable,
  waitIfRefused,
} from "./remote.ts";
import type { Cipher, Signer } from "./signer.ts";
import { waitFor } from "./wait.ts";

export interface Nip07Options {
  /** How long a call may take, a person's approval included. 60 seconds unless given. */
  timeoutMs?: number;
  clock?: Clock;
}

/** Extensions fail with errors, strings and plain objects, and some resolve with `{ error }`. */
const wordsSchema = z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]);
const failureSchema = z.object({ error: wordsSchema });

/**
 * A signer for a browser extension's `window.nostr` (NIP-07). It keeps to the first account that the extension names,
 * and rejects with `signer_unavailable` while the extension is locked or on another account.
 *
 * @example
 * const signer = nip07Signer(window.nostr);
 * const pubkey = await signer.getPublicKey();
 */
export function nip07Signer(
  given: Signer | undefined,
  { timeoutMs = 60_000, clock = systemClock }: Nip07Options = {},
): Signer {
  if (typeof given?.getPublicKey !== "function" || typeof given.signEvent !== "function") {
    throw new DidactylError("no_extension", "No Nostr extension was found. Install or enable one, and reload.");
  }
  const extension = given;
  let account: string | undefined;

  // The signal is not passed on: extensions copy their arguments to another process, and a signal cannot be copied.
  function call(work: () => Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
    const late = (): Error => unavailable("The extension did not answer. Unlock it, and approve the request.");
    const wait = waitFor<unknown>(clock, { ms: timeoutMs, late, signal });
    Promise.resolve()
      .then(work)
      .then(
        (result) => failureSchema.safeParse(result).data ?? wait.resolve(result),
        (error) => ({ error }),
      )
      .then((failed) => failed && wait.reject(new Refusal(wordsSchema.catch("no reason given").parse(failed.error))));
    return wait.result;
  }

  async function currentAccount(signal?: AbortSignal): Promise<string> {
    const answer = await call(() => extension.getPublicKey(), signal).catch(waitIfRefused);
    let pubkey: string;
    try {
      pubkey = parsePublicKey(String(answer));
    } catch {
      throw unavailable("The extension gave no public key. Unlock it, and choose an account.");
    }
    account ??= pubkey;
    if (pubkey !== account) throw switchedAccount();
    return pubkey;
  }

  const getPublicKey = async (signal?: AbortSignal): Promise<string> => account ?? currentAccount(signal);

  function cipher(name: CipherName): Cipher | undefined {
    const theirs = extension[name];
    if (typeof theirs?.encrypt !== "function" || typeof theirs.decrypt !== "function") return undefined;
    return checkedCipher(name, getPublicKey, async (action, peer, text, signal) => {
      await currentAccount(signal);
      return call(() => theirs[action](peer, text), signal);
    });
  }

  return {
    getPublicKey,
    signEvent: async (template, signal) =>
      checkedSignature(template, { pubkey: await getPublicKey(signal) }, (copy) =>
        call(() => extension.signEvent(copy), signal),
      ),
    nip04: cipher("nip04"),
    nip44: cipher("nip44"),
  };
}
