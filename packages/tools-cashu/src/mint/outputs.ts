// Outputs are how new ecash is asked for (NUT-00). The wallet makes up a secret and sends it to the mint blinded. The
// mint signs it, and the wallet unblinds the signature to get a proof. Without the secret and the blinding factor a
// signature is worthless, which is why the journal stores them before the request is sent.

import { Amount, OutputData } from "@cashu/cashu-ts";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import type { Keys, Mint } from "./client.ts";
import { fromLibrary, type Proof, satsSchema } from "./proofs.ts";

/** A blinded message, with the secret and blinding factor that turn its signature into money. */
export const outputSchema = z.object({
  blindedMessage: z.object({ amount: z.string(), B_: z.string(), id: z.string() }),
  blindingFactor: z.string(),
  secret: z.string(),
  /** It is for the payee, not for us. */
  away: z.boolean().optional(),
});
export type Output = z.output<typeof outputSchema>;

export const signaturesSchema = z.array(
  z.object({
    id: z.string(),
    amount: satsSchema,
    C_: z.string(),
    dleq: z.object({ e: z.string(), s: z.string() }).nullish(),
  }),
);
const restoredSchema = z.object({ outputs: z.array(z.object({ B_: z.string() })), signatures: signaturesSchema });

/** New proofs from the mint: those that we keep, and those that go to the payee. */
export interface Issued {
  kept: Proof[];
  away: Proof[];
}

export function ownOutputs(amount: number, keys: Keys): Output[] {
  return amount > 0 ? OutputData.createRandomData(amount, keys).map(OutputData.serialize) : [];
}

/** Outputs for a payment and its change, in ascending order so that the mint cannot tell them apart (NUT-03). */
export function paymentOutputs(amount: number, change: number, keys: Keys, lock?: string): Output[] {
  const theirs = lock
    ? OutputData.createP2PKData({ pubkey: lock }, amount, keys).map(OutputData.serialize)
    : ownOutputs(amount, keys);
  return [...theirs.map((output) => ({ ...output, away: true })), ...ownOutputs(change, keys)].sort(
    ({ blindedMessage: a }, { blindedMessage: b }) => Number(a.amount) - Number(b.amount) || (a.B_ < b.B_ ? -1 : 1),
  );
}

/** Outputs of our own, among which some add up to exactly `amount`. */
export const splitOutputs = (amount: number, rest: number, keys: Keys): Output[] =>
  paymentOutputs(amount, rest, keys).map(({ away: _, ...output }) => output);

/** Outputs without an amount, which the mint fills with a Lightning payment's change of up to `most` sats (NUT-08). */
export function blankOutputs(most: number, { id }: Keys): Output[] {
  const length = most > 0 ? most.toString(2).length : 0;
  return Array.from({ length }, () => OutputData.serialize(OutputData.createSingleRandomData(0, id)));
}

/** Outputs in the form that is sent to the mint. It ignores a blank output's amount, but some mints refuse a zero. */
export function blinded(outputs: Output[]): object[] {
  return outputs.map(({ blindedMessage }) => ({ ...blindedMessage, amount: Number(blindedMessage.amount) || 1 }));
}

/** Turns signatures into proofs. Each belongs to the output at the same index. The library checks any DLEQ proof. */
export async function unblind(
  mint: Mint,
  outputs: (Output | undefined)[],
  signatures: z.output<typeof signaturesSchema>,
): Promise<Issued> {
  const issued: Issued = { kept: [], away: [] };
  const wrong = new DidactylError("mint_garbled", `The mint ${mint.url} did not sign what it was asked to.`);
  for (const [index, output] of outputs.entries()) {
    const [signature, asked] = [signatures[index], Number(output?.blindedMessage.amount)];
    if (!output || (asked > 0 && signature?.amount !== asked)) throw wrong;
    if (!signature) continue;
    const signed = { ...signature, amount: Amount.from(signature.amount), dleq: signature.dleq ?? undefined };
    const proof = OutputData.deserialize(output).toProof(signed, await mint.keys(signature.id));
    issued[output.away ? "away" : "kept"].push(fromLibrary(proof));
  }
  return issued;
}

/**
 * Asks the mint for the signatures that it has already given for these outputs (NUT-09). Undefined if there are none.
 */
export async function restore(mint: Mint, outputs: Output[]): Promise<Issued | undefined> {
  if (outputs.length === 0) return undefined;
  const found = await mint.request("restore", restoredSchema, { outputs: blinded(outputs) });
  if (found.signatures.length === 0) return undefined;
  const signed = found.outputs.map(({ B_ }) => outputs.find(({ blindedMessage }) => blindedMessage.B_ === B_));
  // Unsigned outputs go at the end, so that `unblind` throws unless they are all blank ones.
  return unblind(mint, [...signed, ...outputs.filter((each) => !signed.includes(each))], found.signatures);
}
