import type { Host } from "@didactyl/nostr";
import type { LocalStorage } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { STORAGE_NAME } from "../constants.ts";
import type { Mint } from "../mint/client.ts";
import { distinct, type Proof } from "../mint/proofs.ts";
import { createTrustedMints, type Mints } from "../mint/trusted.ts";
import { type ConnectedPayments, createConnectedPayments } from "../nwc/payments.ts";
import { createJournal, type Journal } from "./journal.ts";
import { createTokenStore, type Token, type TokenStore } from "./token-store.ts";

/** What every action of the wallet works with. */
export interface WalletContext {
  host: Host;
  storage: LocalStorage;
  mints: Mints;
  tokenStore: TokenStore;
  journal: Journal;
  connected: ConnectedPayments;
}

export function createWalletContext(host: Host): WalletContext {
  const storage = host.storage(STORAGE_NAME);
  const mints = createTrustedMints(host);
  const tokenStore = createTokenStore(host, storage);
  const journal = createJournal(host, storage, mints, tokenStore);
  return { host, storage, mints, tokenStore, journal, connected: createConnectedPayments(host, storage) };
}

export const newId = (): string => bytesToHex(randomBytes(8));

export function proofsAt(tokens: Token[], url: string): Proof[] {
  return distinct(tokens.flatMap(({ mint, proofs }) => (mint === url ? proofs : [])));
}

/**
 * Sorts our proofs at a mint by what the mint says of them. The inputs of an unfinished operation count as `pending`.
 */
export async function holdings(
  { journal }: WalletContext,
  tokens: Token[],
  mint: Mint,
): Promise<Record<"free" | "pending" | "spent", Proof[]>> {
  const proofs = proofsAt(tokens, mint.url);
  const states = await mint.states(proofs);
  const reserved = new Set((await journal.unfinished()).flatMap(({ inputs }) => inputs.map(({ secret }) => secret)));
  const found = { free: [] as Proof[], pending: [] as Proof[], spent: [] as Proof[] };
  for (const [index, proof] of proofs.entries()) {
    const isPending = reserved.has(proof.secret) || states[index] === "PENDING";
    found[isPending ? "pending" : states[index] === "SPENT" ? "spent" : "free"].push(proof);
  }
  return found;
}
