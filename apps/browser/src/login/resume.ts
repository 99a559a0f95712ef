import type { Access } from "./access.ts";
import { withPassword } from "./methods/key.ts";
import type { StoredLogin } from "./stored.ts";

export const needsPassword = ({ lock }: StoredLogin): boolean => "ncryptsec" in lock;

/** Opens a remembered login, loading only its own method. */
export async function resume({ lock, pubkey }: StoredLogin, password: string): Promise<Access> {
  switch (lock.by) {
    case "password":
      return withPassword(lock.ncryptsec, password);
    case "bunker":
      return (await import("./methods/bunker.ts")).unlockBunker(pubkey, lock, password);
    case "link":
      return (await import("./methods/link.ts")).resumeLink(lock);
    case "nothing":
      return (await import("./methods/read-only.ts")).withPublicKey(pubkey);
    default:
      return (await import("./methods/extension.ts")).resumeExtension(pubkey, lock);
  }
}
