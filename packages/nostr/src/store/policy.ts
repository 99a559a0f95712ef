import { isAddressableKind } from "nostr-tools/kinds";
import type { Address } from "./mirror.ts";

/**
 * What becomes of two versions of one address that never saw each other. With no policy, the newer one wins.
 *
 * - `whole`: the newer one keeps the name, and the other is saved under a new one.
 * - `owner`: the newer one wins, and the other is kept for the code that owns the record, as `Store.displaced`.
 * - Any other names a format whose entries are merged one by one (formats.ts).
 */
export type Policy =
  "whole" | "owner" | "memory" | "tasks" | "words" | "settings" | "entries" | "list" | "publicList" | "wallet";

const RECORDS: [RegExp, Policy][] = [
  [/^memory$|^didactyl\/memory\//, "memory"],
  [/^tasks$|^didactyl\/tasks\//, "tasks"],
  [/^didactyl\/removed\//, "words"],
  [/^didactyl\/history(\/|$)/, "owner"],
  [/^(llm|agent)_config$|^didactyl\/rooms$/, "settings"],
  [/^didactyl\/(spending|credit)$/, "entries"],
];
/** How many of the newest a `didactyl/removed/…` record keeps. */
export const MAX_REMOVALS = 2000;
/** NIP-51. */
const LISTS = [
  10000, 10001, 10003, 10004, 10005, 10006, 10007, 10009, 10012, 10015, 10020, 10030, 30000, 30001, 30002, 30003, 30004,
  30005, 30007, 30015, 30030, 39089,
];

/** A note is told from another app's record by its `didactyl` tag, so pass the tags of the versions at hand. */
export function policyOf({ kind, d = "" }: Address, tags: string[][] = []): Policy | undefined {
  if (kind === 3 || kind === 10123) return "publicList";
  if (kind === 17375) return "wallet";
  if (kind === 31123 || kind === 31124) return "whole";
  if (kind !== 30078) return LISTS.includes(kind) ? "list" : undefined;
  const isNote = tags.some(([name]) => name === "didactyl");
  return RECORDS.find(([name]) => name.test(d))?.[1] ?? (isNote ? "whole" : undefined);
}

/**
 * Whether a first version may be made while a silent relay could hold an older one. A follow list may not, as other
 * clients would act on the short list meanwhile. Nor may settings, which say who is obeyed, or a wallet, whose new key
 * other wallets would take in place of the old.
 */
export function mayMergeLater(address: Address): boolean {
  return address.kind !== 3 && ![undefined, "settings", "wallet"].includes(policyOf(address));
}

/** `tags` with the address's own `d` first, if its kind has one. */
export function withIdentifier({ kind, d = "" }: Address, tags: string[][]): string[][] {
  return isAddressableKind(kind) ? [["d", d], ...tags.filter(([name]) => name !== "d")] : tags;
}
