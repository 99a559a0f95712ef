import { Amount, type Proof as LibraryProof } from "@cashu/cashu-ts";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";

/** Some mints refuse a request with more proofs than this. */
export const MAX_INPUTS = 200;

export const satsSchema = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]).pipe(z.int().min(0));

/** One piece of ecash, as NIP-60 stores it. Fields that other wallets add are kept. */
export const proofSchema = z.looseObject({ id: z.string(), amount: satsSchema, secret: z.string(), C: z.string() });
export type Proof = z.output<typeof proofSchema>;

export const total = (items: { amount: number }[]): number => items.reduce((sum, { amount }) => sum + amount, 0);
export const distinct = (proofs: Proof[]): Proof[] => [...new Map(proofs.map((each) => [each.secret, each])).values()];
export const toLibrary = (proof: Proof): LibraryProof => ({ ...proof, amount: Amount.from(proof.amount) });
export const fromLibrary = (proof: LibraryProof): Proof => ({ ...proof, amount: proof.amount.toNumber() });

/** A proof without its DLEQ data, whose blinding factor would tell the mint when it issued the proof (NUT-12). */
export function withoutDleq({ id, amount, secret, C, witness }: Proof): Proof {
  return { id, amount, secret, C, ...(witness ? { witness } : {}) };
}

/**
 * Chooses a small set of proofs that covers `amount` and its own fee, or undefined if there are not enough. The
 * library's selection is not used because it is random, and a payment must cost the same each time it is priced.
 */
export function select(proofs: Proof[], amount: number, feeOf: (inputs: Proof[]) => number): Proof[] | undefined {
  const rest = [...proofs].sort((a, b) => a.amount - b.amount || (a.secret < b.secret ? -1 : 1));
  const chosen: Proof[] = [];
  if (total(rest) < amount) return undefined;
  while (chosen.length < MAX_INPUTS) {
    const sum = total(chosen);
    const last = rest.find((each) => sum + each.amount - feeOf([...chosen, each]) >= amount);
    if (last) return [...chosen, last];
    const largest = rest.pop();
    if (!largest) return undefined;
    chosen.push(largest);
  }
  throw new DidactylError("too_many_proofs", `That takes over ${MAX_INPUTS} pieces of ecash. Pay in smaller parts.`);
}
