import type { Host } from "@didactyl/nostr";
import type { LocalStorage } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Mint } from "../mint/client.ts";
import { distinct, type Proof } from "../mint/proofs.ts";
import { type Mints, trustedMints } from "../mint/trusted.ts";
import { CORNER } from "../names.ts";
import { type Journal, openJournal } from "./journal.ts";
import { type Ledger, openLedger, type Token } from "./ledger.ts";
import { openPost } from "./post.ts";

/** What every action of the wallet works with. */
export interface Books {
  host: Host;
  storage: LocalStorage;
  mints: Mints;
  ledger: Ledger;
  journal: Journal;
}

export function openBooks(host: Host): Books {
  const storage = host.storage(CORNER);
  const mints = trustedMints(host);
  const ledger = openLedger(host, storage);
  return { host, storage, mints, ledger, journal: openJournal(host, storage, mints, ledger, openPost(host, storage)) };
}

export const newId = (): string => bytesToHex(randomBytes(8));

export function proofsAt(tokens: Token[], url: string): Proof[] {
  return distinct(tokens.flatMap(({ mint, proofs }) => (mint === url ? proofs : [])));
}

/** Our proofs at a mint, as it sees them. Those that an unfinished operation has set aside are `pending`. */
export async function holdings(
  { journal }: Books,
  tokens: Token[],
  mint: Mint,
): Promise<Record<"free" | "pending" | "spent", Proof[]>> {
  const proofs = proofsAt(tokens, mint.url);
  const states = await mint.states(proofs);
  const reserved = new Set((await journal.open()).flatMap(({ inputs }) => inputs.map(({ secret }) => secret)));
  const found = { free: [] as Proof[], pending: [] as Proof[], spent: [] as Proof[] };
  for (const [index, proof] of proofs.entries()) {
    const isPending = reserved.has(proof.secret) || states[index] === "PENDING";
    found[isPending ? "pending" : states[index] === "SPENT" ? "spent" : "free"].push(proof);
  }
  return found;
}
