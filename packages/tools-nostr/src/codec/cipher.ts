import { type Action, defineTool, type Tool } from "@didactyl/core";
import { cipherOf, type Host, isSignerAway, MAX_RECORD_BYTES } from "@didactyl/nostr";
import { byteLength, DidactylError } from "@didactyl/util";
import * as z from "zod";
import { parsePerson } from "../shared/references.ts";
import { refuseSecrets } from "../shared/text.ts";

/** The base64 of a NIP-44 payload that holds 65,535 bytes. */
const MAX_CIPHERTEXT_LENGTH = 87_472;

const pubkey = z.string().describe('The other party: npub, hex or "admin"');

/** Both tools use the agent's key, so both declare `private` results, which makes the gate refuse them to contacts. */
export function cipherTools(host: Host): Tool[] {
  /** The other party's key. Our own is refused, because memory, settings and the wallet are encrypted to it. */
  function peerIn(text: string): string {
    const peer = parsePerson(host, text).pubkey;
    if (peer !== host.pubkey) return peer;
    throw new DidactylError(
      "own_key",
      "Your own key cannot be the other party. For private text, use nostr_note_save and nostr_note_load.",
    );
  }

  function checked(input: { pubkey: string }): Action {
    peerIn(input.pubkey);
    refuseSecrets(input);
    return { effect: "none" };
  }

  return [
    defineTool({
      name: "nostr_encrypt",
      description: "Encrypt text for someone (NIP-44). Sends nothing.",
      reads: ["private"],
      needs: ["nip44"],
      input: z.object({ pubkey, plaintext: z.string().min(1) }),
      effect: (input) => checked(input),
      async run({ pubkey, plaintext }, call) {
        call.reads([]);
        // Ciphertext is less than twice as long as its text, and must fit in the result whole to be of any use.
        const limit = Math.min(MAX_RECORD_BYTES, Math.floor(call.maxOutputBytes / 2));
        if (byteLength(plaintext) > limit) {
          throw new DidactylError("too_long", `That is over ${limit} bytes. Encrypt it in parts.`);
        }
        return { ciphertext: await cipherOf(host.signer, "nip44").encrypt(peerIn(pubkey), plaintext, call.signal) };
      },
    }),
    defineTool({
      name: "nostr_decrypt",
      description: "Decrypt text between you and someone else (NIP-44 or NIP-04).",
      reads: ["foreign", "private"],
      input: z.object({ pubkey, ciphertext: z.string().min(1).max(MAX_CIPHERTEXT_LENGTH) }),
      effect: (input) => checked(input),
      async run(input, call) {
        call.reads([]);
        const peer = peerIn(input.pubkey);
        const ciphertext = input.ciphertext.replace(/\s/g, "");
        const cipher = cipherOf(host.signer, ciphertext.includes("?iv=") ? "nip04" : "nip44");
        try {
          const plaintext = await cipher.decrypt(peer, ciphertext, call.signal);
          call.reads(["foreign", "private"]);
          return { plaintext };
        } catch (error) {
          if (isSignerAway(error)) throw error;
          throw new DidactylError(
            "bad_ciphertext",
            "That cannot be decrypted. Check the key, and copy the text whole.",
          );
        }
      },
    }),
  ];
}
