import { chmodSync, rmSync, statSync } from "node:fs";
import { parsedBy } from "@didactyl/agent/settings";
import { parseSecretKey } from "@didactyl/signer-interface";
import { DidactylError, messageOf } from "@didactyl/util";
import { npubEncode, nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import * as z from "zod";
import { curve } from "../curve.ts";
import { createPrivate, readStored, writePrivate } from "./files.ts";
import type { Home } from "./home.ts";

export interface Key {
  secret: Uint8Array;
  pubkey: string;
  npub: string;
  /** The secret in each of its forms (nsec, hex, seed phrase), to be struck out of logs and answers. */
  spellings: string[];
}

export interface AgentKey extends Key {
  /** Made in this home and never started, so no relay holds state for it. */
  unused: boolean;
  /** The seed phrase, if this very call made the key. */
  newWords?: string;
}

const keyFileSchema = z.object({ version: z.literal(1), nsec: parsedBy(parseSecretKey), words: z.string().optional() });
const newKeySchema = z.object({ version: z.literal(1), pubkey: z.string() });

function describe(secret: Uint8Array, words?: string): Key {
  const pubkey = Buffer.from(curve.publicKey(secret)).toString("hex");
  const spellings = [nsecEncode(secret), Buffer.from(secret).toString("hex"), ...(words ? [words] : [])];
  return { secret, pubkey, npub: npubEncode(pubkey), spellings };
}

export function readKey(path: string): Key | undefined {
  const stored = readStored(path, keyFileSchema);
  if (!stored) return undefined;
  // A copy from a backup often comes back readable by all.
  if (statSync(path).mode & 0o077) chmodSync(path, 0o600);
  return describe(stored.nsec, stored.words);
}

/** Writes a key file. Throws if one exists, so a key is never replaced. */
export function createKey(path: string, secret: Uint8Array, words?: string): Key {
  const text = `${JSON.stringify({ version: 1, nsec: nsecEncode(secret), words }, null, 2)}\n`;
  createPrivate(path, text);
  return describe(secret, words);
}

/** The agent's key: from DIDACTYL_NSEC, else from the key file, else a new one. */
export async function agentKey(home: Home): Promise<AgentKey> {
  if (process.env.DIDACTYL_NSEC?.trim()) {
    try {
      return { ...describe(parseSecretKey(process.env.DIDACTYL_NSEC)), unused: false };
    } catch (error) {
      throw new DidactylError("bad_key", `DIDACTYL_NSEC: ${messageOf(error)}`);
    }
  }
  const stored = readKey(home.keyFile);
  if (stored) return { ...stored, unused: readStored(home.newKeyFile, newKeySchema)?.pubkey === stored.pubkey };

  const { generateSeedPhrase, secretKeyFromSeed } = await import("@didactyl/signer-interface/seed");
  const newWords = generateSeedPhrase();
  const secret = secretKeyFromSeed(newWords);
  // Kept apart from the key, so that a key file copied to another home never passes for new. It is written first, so
  // that no key is left without it, or with its words unshown, if the disk fills up in between.
  writePrivate(home.newKeyFile, JSON.stringify({ version: 1, pubkey: describe(secret).pubkey }));
  const key = createKey(home.keyFile, secret, newWords);
  return { ...key, unused: true, newWords };
}

export function markKeyUsed(home: Home): void {
  rmSync(home.newKeyFile, { force: true });
}

/** The key that signs for `chat` and `ask`, and counts as the admin. It is made on first use. */
export function ownerKey(home: Home): Key {
  return readKey(home.ownerKeyFile) ?? createKey(home.ownerKeyFile, generateSecretKey());
}
