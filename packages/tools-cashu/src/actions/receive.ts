import { getDecodedToken, getTokenMetadata, hasValidDleq, parseP2PKSecret, signP2PKProofs } from "@cashu/cashu-ts";
import { DidactylError } from "@didactyl/util";
import { schnorr } from "@noble/curves/secp256k1.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Input } from "../inputs.ts";
import type { Mint, MintTerms } from "../mint/client.ts";
import { ownOutputs } from "../mint/outputs.ts";
import { distinct, fromLibrary, MAX_INPUTS, type Proof, toLibrary, total } from "../mint/proofs.ts";
import type { WalletContext } from "../state/context.ts";
import type { Operation, Result } from "../state/operation.ts";
import { ensureWallet, walletKeys } from "../state/wallet-event.ts";

export const BAD_ECASH = "bad_ecash";
const bad = (why: string): DidactylError => new DidactylError(BAD_ECASH, why);

export const publicKeyOf = (key: string): string => bytesToHex(schnorr.getPublicKey(hexToBytes(key)));

/** The x coordinate of the key that a proof is locked to (NUT-11), or undefined if it is not locked. */
function lockOf({ secret }: Proof): string | undefined {
  try {
    return parseP2PKSecret(secret)[1].data.slice(-64).toLowerCase();
  } catch {
    return undefined;
  }
}

export interface Incoming extends Pick<Operation, "id" | "subject"> {
  mint: Mint;
  terms: MintTerms;
  proofs: Proof[];
  nutzap?: { id: string; from: string };
}

/**
 * Swaps someone else's proofs for new ones that only we know (NUT-03), so that the sender can no longer spend them. A
 * nutzap's proofs must be locked to us and carry DLEQ proofs (NIP-61, NUT-12).
 */
export async function swapIncoming(context: WalletContext, incoming: Incoming): Promise<Result> {
  const { id, subject, mint, terms, proofs, nutzap } = incoming;
  if (proofs.length > MAX_INPUTS) throw bad(`It has over ${MAX_INPUTS} pieces. Ask for it in smaller parts.`);
  const fee = terms.feeOf(proofs);
  const amount = total(proofs) - fee;
  if (amount <= 0) throw bad("It is worth no more than the mint's fee for taking it.");
  const secrets = proofs.some(lockOf) ? await walletKeys(context.host) : [];
  const byLock = new Map(secrets.map((key) => [publicKeyOf(key), key]));
  const unlocked: Proof[] = [];
  for (const proof of proofs) {
    const lock = lockOf(proof);
    const key = lock && byLock.get(lock);
    if (lock ? !key : nutzap) throw bad("It is not locked to this wallet's key.");
    const keys = terms.ids.includes(proof.id) ? await mint.keys(proof.id) : undefined;
    if (!keys?.keys[proof.amount]) throw bad("It is not this mint's ecash in sats.");
    if (!hasValidDleq(toLibrary(proof), keys, { require: Boolean(nutzap) })) {
      throw bad("Its DLEQ proof does not show that the mint signed it.");
    }
    const unsigned = toLibrary({ ...proof, witness: undefined });
    unlocked.push(...(key ? signP2PKProofs([unsigned], key) : [unsigned]).map(fromLibrary));
  }
  const inputs = unlocked.map(({ witness, ...proof }) => ({ ...proof, witness: witness && JSON.stringify(witness) }));
  const purpose = { type: "receive", nutzap } as const;
  const outputs = ownOutputs(amount, terms.active);
  return context.journal.begin({ id, subject, mint: mint.url, purpose, amount, inputs, outputs, fee, stale: [] });
}

function decoded<Value>(decode: () => Value): Value {
  try {
    return decode();
  } catch {
    throw bad("That is not a whole Cashu token (cashuA… or cashuB…) of this mint. Copy it again.");
  }
}

/** Takes a serialized token (NUT-00) into the wallet, or resumes that if operation `id` has already begun. */
export async function receive(context: WalletContext, { token }: Input<"receiveToken">, id: string): Promise<Result> {
  const { host, mints, journal } = context;
  const resumed = await journal.resume(id);
  if (resumed) return resumed;
  const text = /cashu[AB][\w+/=-]+/.exec(token.replace(/\s/g, ""))?.[0] ?? "";
  const { mint: url, unit } = decoded(() => getTokenMetadata(text));
  const mint = mints.at(String(url));
  if (unit !== "sat") throw bad("That token is not in sats.");
  const subject = `receive:${bytesToHex(sha256(utf8ToBytes(text)))}`;
  await journal.refuseRepeat(subject);
  if (await journal.hasSucceeded(subject)) throw new DidactylError("already_taken", "I have already taken that token.");
  const terms = await mint.terms();
  const proofs = distinct(decoded(() => getDecodedToken(text, terms.ids).proofs.map(fromLibrary)));
  await ensureWallet(host, mints.urls());
  return swapIncoming(context, { id, subject, mint, terms, proofs });
}
