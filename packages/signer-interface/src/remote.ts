// What extensions and bunkers share: checking their answers, and telling a refusal from bad input.

import { DidactylError, oneLine } from "@didactyl/util";
import { randomBytes } from "@noble/hashes/utils.js";
import type { Curve } from "./curve.ts";
import { eventId, isAuthentic } from "./event.ts";
import { eventSchema } from "./event-schema.ts";
import { keySigner } from "./key.ts";
import type { Cipher, EventTemplate, NostrEvent } from "./signer.ts";

const REFUSAL =
  /\b(denied|locked|rejected|refused|declined|cancell?ed|permission|unauthori[sz]ed|not allowed|rate.limit|timed? ?out)/i;
const SAMPLE = "Didactyl is checking that the signer works.";

export type CipherName = "nip04" | "nip44";

/**
 * The signer answered with an error. It is treated as temporary, as from a locked signer, unless the input is at fault.
 */
export class Refusal extends Error {}

export function unavailable(message: string, options?: ErrorOptions): DidactylError {
  return new DidactylError("signer_unavailable", message, options);
}

/**
 * Whether a signer's call failed because the signer said no, and not because it was silent or out of reach.
 *
 * @example
 * await signer.nip44.encrypt(peer, text).catch((error) => console.log(isRefusal(error) ? "Refused" : "No answer"));
 */
export function isRefusal(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof Refusal;
}

/** For `catch`: rethrows a `Refusal` as `signer_unavailable`, so that the caller tries again later. */
export function waitIfRefused(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  const message = `The signer refused ("${oneLine(error.message)}"). Unlock it, and allow this app's requests.`;
  throw unavailable(message, { cause: error });
}

export function switchedAccount(): DidactylError {
  return unavailable("The signer has switched to another account. Switch it back.");
}

/** Has `sign` sign a copy of the template, and accepts only that very event, signed by `pubkey`. */
export async function checkedSignature(
  { kind, created_at, tags, content }: EventTemplate,
  { pubkey, curve }: { pubkey: string; curve?: Curve },
  sign: (template: EventTemplate) => Promise<unknown>,
): Promise<NostrEvent> {
  const template = { kind, created_at, tags: tags.map((tag) => [...tag]), content };
  const id = eventId({ ...template, pubkey });
  const event = eventSchema.safeParse(await sign(template).catch(waitIfRefused)).data;
  if (event && event.pubkey !== pubkey) throw switchedAccount();
  if (event?.id === id && isAuthentic(event, curve)) return event;
  throw new DidactylError("bad_signer", "The signer changed the event or signed it wrongly, so it was not used.");
}

type CipherCall = (action: keyof Cipher, peer: string, text: string, signal?: AbortSignal) => Promise<unknown>;

/**
 * A cipher over a remote signer that tells a locked signer from bad input. Signers have no error codes, and taking
 * "locked" for "unreadable" would lose a message. So the input is blamed only if the error does not read as a refusal,
 * the signer then handles a sample of ours, and the input fails again.
 */
export function checkedCipher(name: CipherName, user: () => Promise<string>, call: CipherCall, curve?: Curve): Cipher {
  async function attempt(...request: Parameters<CipherCall>): Promise<string> {
    const result = await call(...request);
    if (typeof result !== "string") throw new Refusal("no text came back");
    return result;
  }

  async function trySample(action: keyof Cipher, signal?: AbortSignal): Promise<void> {
    const peer = keySigner(randomBytes(32), { curve });
    const text = action === "encrypt" ? SAMPLE : await peer[name].encrypt(await user(), SAMPLE);
    const result = await attempt(action, await peer.getPublicKey(), text, signal).catch(waitIfRefused);
    if (action === "decrypt" && result !== SAMPLE) throw switchedAccount();
  }

  async function run(...request: Parameters<CipherCall>): Promise<string> {
    const [action, , text, signal] = request;
    for (let sampled = false; ; sampled = true) {
      try {
        return await attempt(...request);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        // An error may quote the ciphertext. A sender who puts "locked" in it must not make us retry for ever.
        const word = REFUSAL.exec(error.message)?.[0];
        if (word && !(action === "decrypt" && text.includes(word))) waitIfRefused(error);
        if (sampled)
          throw new DidactylError(`${action}_failed`, `Cannot ${action} that: ${oneLine(error.message)}`, {
            cause: error,
          });
      }
      await trySample(action, signal);
    }
  }

  return {
    encrypt: (peer, text, signal) => run("encrypt", peer, text, signal),
    decrypt: (peer, text, signal) => run("decrypt", peer, text, signal),
  };
}
