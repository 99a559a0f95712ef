// The wallet event (NIP-60, kind 17375). Its encrypted content lists the wallet's mints and holds a private key,
// separate from the agent's own, which is used only to unlock nutzaps.

import { createRandomSecretKey } from "@cashu/cashu-ts";
import { type Host, tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { bytesToHex } from "@noble/hashes/utils.js";
import * as z from "zod";
import { KIND } from "../constants.ts";
import { mintUrl } from "../mint/trusted.ts";
import { decryptJson, encryptJson } from "./signer.ts";

export const tagsSchema = z.array(z.array(z.string()));

async function tagsIn(host: Host, event: NostrEvent | undefined): Promise<string[][]> {
  const tags = event ? await decryptJson(host, event, tagsSchema) : [];
  if (tags) return tags;
  throw new DidactylError("unreadable_wallet", "My wallet event (kind 17375) cannot be read, so I left it as it is.");
}

/**
 * The private keys that unlock nutzaps, the one to announce first. There is none before the first wallet event, and
 * more than one after two wallet events were merged.
 */
export async function walletKeys(host: Host): Promise<string[]> {
  const keys = tagValues({ tags: await tagsIn(host, await host.store.read({ kind: KIND.wallet })) }, "privkey");
  return keys.filter((key) => /^[0-9a-f]{64}$/i.test(key));
}

/**
 * Adds these mints and a key to the wallet event where they are missing, and removes nothing. It throws if the current
 * event cannot be looked up, so an existing key is never overwritten.
 */
export async function ensureWallet(host: Host, mints: string[]): Promise<void> {
  await host.store.edit({ kind: KIND.wallet }, async (current) => {
    const tags = await tagsIn(host, current);
    const listed = tagValues({ tags }, "mint").map((url) => mintUrl(url));
    const added = mints.filter((url) => !listed.includes(url)).map((url) => ["mint", url]);
    if (!tagValue({ tags }, "privkey")) added.unshift(["privkey", bytesToHex(createRandomSecretKey())]);
    if (added.length === 0) return undefined;
    return { tags: current?.tags ?? [], content: await encryptJson(host, [...tags, ...added]) };
  });
}
