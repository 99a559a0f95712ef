import { DidactylError } from "@didactyl/util";
import * as nip49 from "nostr-tools/nip49";

const SHORTEST = 8;

function checkPassword(password: string): void {
  if ([...password].length < SHORTEST)
    throw new DidactylError("bad_password", `Choose a password of at least ${SHORTEST} characters.`);
}

export function lockKey(secret: Uint8Array, password: string): string {
  checkPassword(password);
  return nip49.encrypt(secret, password);
}

export function unlockKey(ncryptsec: string, password: string): Uint8Array {
  try {
    return nip49.decrypt(ncryptsec, password);
  } catch {
    throw new DidactylError("bad_password", "That password is wrong.");
  }
}
