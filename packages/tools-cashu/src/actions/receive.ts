import { getDecodedToken, getTokenMetadata, hasValidDleq, parseP2PKSecret, signP2PKProofs } from "@cashu/cashu-ts";
import { DidactylError } from "@didactyl/util";
import { schnorr } from "@noble/curves/secp256k1.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Books } from "../books/books.ts";
import type { Operation, Result } from "../books/operation.ts";
import { ensureWallet, walletKey } from "../books/wallet-event.ts";
import type { Input } from "../inputs.ts";
import type { Mint, Terms } from "../mint/client.ts";
import { ownOutputs } from "../mint/outputs.ts";
import { distinct, fromLibrary, MAX_INPUTS, type Proof, toLibrary, total } from "../mint/proofs.ts";

export const BAD_ECASH = "bad_ecash";
const bad = (why: string): DidactylError => new DidactylError(BAD_ECASH, why);

export const publicKeyOf = (key: string): string => bytesToHex(schnorr.getPublicKey(hexToBytes(key)));

/** The x coordinate of the key that a proof is locked to. */
function lockOf({ secret }: Proof): string | undefined {
  try {
    return parseP2PKSecret(secret)[1].data.slice(-64).toLowerCase();
  } catch {
    return undefined;
  }
}

export interface Incoming extends Pick<Operation, "id" | "subject"> {
  mint: Mint;
  terms: Terms;
  proofs: Proof[];
  nutzap?: { id: string; from: string };
}

/** Swaps someone's proofs for our own. A nutzap's must be locked to us and carry DLEQ proofs (NIP-61). */
export async function take(books: Books, { id, subject, mint, terms, proofs, nutzap }: Incoming): Promise<Result> {
  if (proofs.length > MAX_INPUTS) throw bad(`It has over ${MAX_INPUTS} pieces. Ask for it in smaller parts.`);
  const fee = terms.feeOf(proofs);
  const amount = total(proofs) - fee;
  if (amount <= 0) throw bad("It is worth no more than the mint's fee for taking it.");
  const key = proofs.some(lockOf) ? await walletKey(books.host) : undefined;
  const ours = key && publicKeyOf(key);
  const inputs: Proof[] = [];
  for (const proof of proofs) {
    const lock = lockOf(proof);
    if (lock ? lock !== ours : nutzap) throw bad("It is not locked to this wallet's key.");
    const keys = terms.ids.includes(proof.id) ? await mint.keys(proof.id) : undefined;
    if (!keys?.keys[proof.amount]) throw bad("It is not this mint's ecash in sats.");
    if (!hasValidDleq(toLibrary(proof), keys, { require: Boolean(nutzap) })) {
      throw bad("Its DLEQ proof does not show that the mint signed it.");
    }
    const unsigned = toLibrary({ ...proof, witness: undefined });
    inputs.push(...(lock && key ? signP2PKProofs([unsigned], key) : [unsigned]).map(fromLibrary));
  }
  return books.journal.begin({
    ...{ id, subject, mint: mint.url, amount, fee, stale: [] },
    inputs: inputs.map(({ witness, ...proof }) => ({ ...proof, witness: witness && JSON.stringify(witness) })),
    purpose: { type: "receive", nutzap },
    outputs: ownOutputs(amount, terms.active),
  });
}

function decoded<Value>(decode: () => Value): Value {
  try {
    return decode();
  } catch {
    throw bad("That is not a whole Cashu token (cashuA… or cashuB…) of this mint. Copy it again.");
  }
}

export async function receive(books: Books, { token }: Input<"receiveToken">, id: string): Promise<Result> {
  const { host, mints, journal } = books;
  const resumed = await journal.resume(id);
  if (resumed) return resumed;
  const text = /cashu[AB][\w+/=-]+/.exec(token.replace(/\s/g, ""))?.[0] ?? "";
  const { mint: url, unit } = decoded(() => getTokenMetadata(text));
  const mint = mints.at(String(url));
  if (unit !== "sat") throw bad("That token is not in sats.");
  const subject = `receive:${bytesToHex(sha256(utf8ToBytes(text)))}`;
  await journal.refuseRepeat(subject);
  if (await journal.hasHad(subject)) throw bad("I have already taken that token.");
  const terms = await mint.terms();
  const proofs = distinct(decoded(() => getDecodedToken(text, terms.ids).proofs.map(fromLibrary)));
  await ensureWallet(host, mints.urls());
  return take(books, { id, subject, mint, terms, proofs });
}
