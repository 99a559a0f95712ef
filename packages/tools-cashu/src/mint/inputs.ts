// Which proofs a Lightning payment hands to the mint. They are frozen for as long as it is under way, which can be
// hours, so they should be worth little more than it costs.
import type { MintTerms } from "./client.ts";
import { MAX_INPUTS, type Proof, select, total } from "./proofs.ts";

/** A payment may freeze so many sats beyond its cost. */
const SLACK = 16;

export interface MeltInputs {
  inputs: Proof[];
  /** Set if `inputs` must first be swapped for smaller ones: the worth of those to pay with, and their fee. */
  split?: { sats: number; fee: number };
}

const piecesOf = (sats: number): number => sats.toString(2).replaceAll("0", "").length;

/** Amounts are powers of two, so taking the largest that fits finds an exact sum if there is one. */
function exactly(proofs: Proof[], sats: number): Proof[] | undefined {
  const chosen: Proof[] = [];
  let left = sats;
  for (const proof of [...proofs].sort((a, b) => b.amount - a.amount || (a.secret < b.secret ? -1 : 1))) {
    if (proof.amount > left) continue;
    chosen.push(proof);
    left -= proof.amount;
  }
  return left === 0 && chosen.length <= MAX_INPUTS ? chosen : undefined;
}

/** Undefined if the proofs do not cover `needed` and the mint's fee. */
export function meltInputs(proofs: Proof[], needed: number, { feeOf, active }: MintTerms): MeltInputs | undefined {
  const inputs = select(proofs, needed, feeOf);
  if (!inputs) return undefined;
  const spare = total(inputs) - feeOf(inputs) - needed;
  if (spare <= SLACK) return { inputs };
  for (let sats = needed; sats <= needed + SLACK; sats++) {
    const exact = exactly(proofs, sats);
    if (exact && sats - feeOf(exact) >= needed) return { inputs: exact };
  }
  for (let sats = needed; sats <= needed + SLACK; sats++) {
    const fee = feeOf(Array.from({ length: piecesOf(sats) }, () => active));
    if (sats - fee >= needed) return { inputs, split: { sats, fee } };
  }
  return { inputs };
}
