import { createRandomSecretKey } from "@cashu/cashu-ts";
import { type Host, tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { bytesToHex } from "@noble/hashes/utils.js";
import * as z from "zod";
import { mintUrl } from "../mint/trusted.ts";
import { KIND } from "../names.ts";
import { seal, unseal } from "./sealed.ts";

export const tagsSchema = z.array(z.array(z.string()));

async function tagsIn(host: Host, event: NostrEvent | undefined): Promise<string[][]> {
  const tags = event ? await unseal(host, event, tagsSchema) : [];
  if (tags) return tags;
  throw new DidactylError("unreadable_wallet", "My wallet event (kind 17375) cannot be read, so I left it as it is.");
}

/** The key to which nutzaps are locked, if there is a wallet. */
export async function walletKey(host: Host): Promise<string | undefined> {
  return tagValue({ tags: await tagsIn(host, await host.store.read({ kind: KIND.wallet })) }, "privkey");
}

/** Makes the wallet event name these mints and hold a key, and takes nothing out. The store refuses on a failed look-up. */
export async function ensureWallet(host: Host, mints: string[]): Promise<void> {
  await host.store.edit({ kind: KIND.wallet }, async (current) => {
    const tags = await tagsIn(host, current);
    const listed = tagValues({ tags }, "mint").map((url) => mintUrl(url));
    const added = mints.filter((url) => !listed.includes(url)).map((url) => ["mint", url]);
    if (!tagValue({ tags }, "privkey")) added.unshift(["privkey", bytesToHex(createRandomSecretKey())]);
    return added.length > 0 ? { tags: current?.tags ?? [], content: await seal(host, [...tags, ...added]) } : undefined;
  });
}
