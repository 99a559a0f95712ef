// A Lightning payment or a zap, priced for the gate.
//
// A plan holds each share with its invoice and the most that it may cost. It is stored until it is paid, so that the
// invoice which the admin was asked about is the one paid, even after a restart. If it has expired by then, the new one
// changes the question, and they are asked again.
//
// Asking for an invoice tells the payee's server the amount and the comment. Where the gate would not let the run
// disclose those, and where the admin must first sign the zap, the plan has a limit on fees in place of an invoice.
import type { Action, EffectContext } from "@didactyl/core";
import { DidactylError, HOUR, MINUTE, plural, readRows, seconds } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import { PAID_LATE } from "../constants.ts";
import type { Input } from "../inputs.ts";
import { errorQuoting, safeMessageOf, saidIn } from "../messages.ts";
import { parseInvoice } from "../mint/invoice.ts";
import { shortKey } from "../payees.ts";
import type { WalletContext } from "../state/context.ts";
import { signNow } from "../state/signer.ts";
import { invoiceFrom } from "./lnurl.ts";
import type { Payer } from "./payers.ts";
import { paymentShares, shareSchema, zapShares } from "./shares.ts";
import { wasPaidUnreported } from "./unreported.ts";

export const PLANS = "plan/";
/** Longer than any question stays open. */
const KEPT = 13 * HOUR;

export const planSchema = z.object({
  key: z.string(),
  payer: z.enum(["ecash", "connected"]),
  expires: z.number(),
  /** `proposal` is what the admin's signer is to sign. */
  shares: z.array(shareSchema.extend({ most: z.number(), proposal: z.unknown().optional() })),
  skipped: z.array(z.string()),
  /** The events that the admin is to sign, in words. */
  toSign: z.array(z.string()),
});
export type Plan = z.output<typeof planSchema>;
export type PaymentInput = Input<"zap"> | Input<"lightningPay">;

type Payers = Record<Plan["payer"], Payer>;

async function makePlan(
  { host }: WalletContext,
  payers: Payers,
  input: PaymentInput,
  { key, payer, isDeferred }: Pick<Plan, "key" | "payer"> & { isDeferred: boolean },
): Promise<Plan> {
  const asAdmin = "to" in input || input.as !== "admin" ? undefined : await host.asAdmin?.();
  if ("as" in input && input.as === "admin" && !asAdmin?.pubkey())
    throw new DidactylError("no_signer", "Nothing was paid: only an agent with admin.bunker can zap as its admin.");
  const { shares, skipped } = "to" in input ? paymentShares(host, input) : await zapShares(host, input);
  const plan: Plan = { key, payer, skipped, shares: [], toSign: [], expires: seconds(host.clock) + KEPT };
  await payers[payer].checkFunds(shares.reduce((sum, { amount }) => sum + amount, 0));
  for (const share of shares) {
    const { payUrl, amount, request } = share;
    const sign = request && (() => signNow(host, request.kind, request.content, request.tags));
    const isAskedNow = payUrl !== undefined && !isDeferred && !asAdmin;
    const naming = (error: unknown): never => {
      if (shares.length === 1 || !share.pubkey) throw error;
      const whose = `Nothing was paid, as ${npubEncode(share.pubkey)} in the note's split cannot be zapped.`;
      throw errorQuoting("no_invoice", `${whose} ${safeMessageOf(error)}`, saidIn(error));
    };
    const invoice = isAskedNow ? (await invoiceFrom(host, payUrl, amount, sign).catch(naming)).text : share.invoice;
    if (invoice) plan.expires = Math.min(plan.expires, parseInvoice(invoice).expires - (payUrl ? MINUTE / 4 : 0));
    const proposal = request && (await asAdmin?.propose(request));
    if (proposal) plan.toSign.push(proposal.detail);
    const most = await payers[payer].price(amount, invoice, plan.shares.length > 0);
    plan.shares.push({ ...share, invoice, most, proposal: proposal?.prepared });
  }
  return plan;
}

function detailOf({ shares, skipped, toSign, payer }: Plan, { terms }: Payer): string {
  const fees = shares.reduce((sum, { most, amount }) => sum + most - amount, 0);
  return [
    ...shares.map(({ amount, label, invoice }) => {
      const which = invoice ? `invoice ${parseInvoice(invoice).hash.slice(0, 8)}` : "I get the invoice after your yes";
      return `${plural(amount, "sat")} to ${label} (${which})`;
    }),
    ...skipped.map((pubkey) => `The part of ${shortKey(pubkey)} is not paid: I found no Lightning address of theirs.`),
    payer === "ecash" ? `${terms} Fees add at most ${plural(fees, "sat")}.` : terms,
    ...toSign,
  ].join("\n");
}

/** Moves no money. */
export async function pricePayment(
  context: WalletContext,
  payers: Payers,
  input: PaymentInput,
  gate?: EffectContext,
): Promise<{ plan: Plan; action: Action }> {
  const { host, storage } = context;
  const payer = host.walletConnect?.() ? "connected" : "ecash";
  const isDeferred = !gate?.mayDisclose("to" in input ? [input.to] : input.comment ? [input.comment] : []);
  const key = bytesToHex(sha256(utf8ToBytes(JSON.stringify([input, payer, isDeferred, host.settings().mints]))));
  const rows = await readRows(storage, PLANS, planSchema);
  const expired = rows.filter(([, { expires }]) => expires <= seconds(host.clock));
  const kept = rows.find((row) => row[0] === key && !expired.includes(row))?.[1];
  const plan = kept ?? (await makePlan(context, payers, input, { key, payer, isDeferred }));
  if (!kept) {
    const removals = Object.fromEntries(expired.map(([old]) => [PLANS + old, undefined]));
    await storage.write({ ...removals, [PLANS + key]: JSON.stringify(plan) });
  }
  const isRetry = await wasPaidUnreported(context, plan.shares);
  const reasons = [...(isRetry ? [PAID_LATE] : []), ...(plan.toSign.length ? ["it is signed with your own key"] : [])];
  const action: Action = {
    effect: "spend",
    sats: plan.shares.reduce((sum, { most }) => sum + most, 0),
    detail: detailOf(plan, payers[payer]),
    ...(payer === "connected" && { hasUnknownFees: true }),
    ...(reasons.length > 0 && { confirm: reasons.join(", and ") }),
    ...(plan.toSign.length > 0 && { prepared: plan }),
  };
  return { plan, action };
}
