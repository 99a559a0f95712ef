import type { Step } from "@didactyl/core";
import { decodeNip19 } from "@didactyl/signer-interface";
import { holdsWhole, parseJson, textsIn } from "@didactyl/util";

export interface Transcript {
  /** Texts that the model did not write. */
  inputs: string[];
  steps: Step[];
  /** Calls whose results were both private and foreign: a misled run may have stored an address there. */
  mixed?: string[];
}

/** A text and, if it is a NIP-19 identifier, the texts inside it, since a tool could decode those into a result. */
function unpacked(text: string): string[] {
  return [text, ...textsIn(decodeNip19(text)?.data)];
}

/**
 * Whether this exact address was in an input or a result before the model first wrote it. An address that the model
 * made up could have private data in its path. One that it only copied cannot.
 */
export function wasGiven(transcripts: Transcript[], address: string): boolean {
  if (transcripts.some(({ inputs }) => inputs.some((text) => holdsWhole(text, address)))) return true;
  for (const { steps, mixed } of transcripts) {
    for (const step of steps) {
      if (step.role === "assistant") {
        const written = (step.calls ?? []).flatMap((call) => textsIn(parseJson(call.arguments)));
        if (written.flatMap(unpacked).some((text) => text.toLowerCase().includes(address.toLowerCase()))) return false;
      } else if (step.success && !mixed?.includes(step.callId)) {
        const texts = textsIn(parseJson(step.content) ?? step.content);
        if (texts.some((text) => holdsWhole(text, address))) return true;
      }
    }
  }
  return false;
}

/** The public keys in a text, as hex. */
export function keysIn(text: string): string[] {
  return (text.toLowerCase().match(/n(?:pub|profile)1[a-z\d]+|\b[\da-f]{64}\b/g) ?? []).map((key) => {
    const decoded = decodeNip19(key);
    return decoded?.type === "npub" ? decoded.data : decoded?.type === "nprofile" ? decoded.data.pubkey : key;
  });
}
