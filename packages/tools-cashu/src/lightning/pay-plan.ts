// Pays a plan's shares one after the other. A call that is resumed goes on where it was, with the same invoices.
import type { CallContext } from "@didactyl/core";
import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { safeMessageOf, saidIn } from "../messages.ts";
import type { WalletContext } from "../state/context.ts";
import type { Result } from "../state/operation.ts";
import { signNow } from "../state/signer.ts";
import { invoiceFrom } from "./lnurl.ts";
import type { Payer } from "./payers.ts";
import { PLANS, type Plan } from "./plans.ts";
import { refuseUnderWay, unreportedRow } from "./unreported.ts";

type PricedShare = Plan["shares"][number];

function summaryOf({ shares, skipped }: Plan, results: Result[]): object {
  const payments = results.map((result, index) => {
    const pubkey = shares[index]?.pubkey;
    return { ...result, ...(pubkey && { to: npubEncode(pubkey) }) };
  });
  const notPaid = skipped.length > 0 && { no_lightning_address: skipped.map(npubEncode) };
  if (payments.length === 1) return { ...payments[0], ...notPaid };
  const failures = results.filter(({ state }) => state === "failed").length;
  if (failures === results.length) return { success: false, error: "No part was paid.", payments, ...notPaid };
  const note = failures > 0 && { note: "Some parts failed. Zapping the note again would pay the others twice." };
  return { payments, ...notPaid, ...note };
}

export async function payPlan(
  { host, storage }: WalletContext,
  payer: Payer,
  { id, plan }: { id: string; plan: Plan },
  call: CallContext,
): Promise<object> {
  async function invoiceFor(
    { invoice, payUrl = "", amount, request, proposal }: PricedShare,
    index: number,
  ): Promise<string> {
    async function sign({ kind, content, tags }: NonNullable<typeof request>): Promise<NostrEvent> {
      const admin = proposal === undefined ? undefined : await host.asAdmin?.();
      if (!admin) return signNow(host, kind, content, tags);
      const once: CallContext["once"] = (name, produce) => call.once(`${name} ${index}`, produce);
      return admin.sign({ approved: proposal, signal: call.signal, once });
    }
    const ask = async (): Promise<string> =>
      (await invoiceFrom(host, payUrl, amount, request && (() => sign(request)))).text;
    return invoice ?? call.once(`invoice ${index}`, ask);
  }

  await storage.write({ [PLANS + plan.key]: undefined });
  const results: Result[] = [];
  const ended: PricedShare[] = [];
  for (const [index, share] of plan.shares.entries()) {
    const shareId = `${id}-${index}`;
    const resumed = await payer.resume(shareId);
    const begin = async (): Promise<Result> =>
      payer.pay(shareId, await invoiceFor(share, index), share.most, call.signal);
    const refused = (error: unknown): Result => {
      call.signal.throwIfAborted();
      return { success: false, state: "failed", error: safeMessageOf(error), said: saidIn(error) };
    };
    // Another run may have begun the same payment since this one was priced. Its row must stay.
    const clash = resumed ? undefined : await refuseUnderWay(storage, share).then(() => undefined, refused);
    if (!resumed && !clash) await storage.write(unreportedRow(share, { id: shareId, at: seconds(host.clock) }));
    const result = resumed ?? clash ?? (await begin().catch(refused));
    results.push(result);
    if (!clash && result.state !== "pending") ended.push(share);
  }
  // If this write fails, the worst result is that the admin is asked once without need.
  if (!call.signal.aborted)
    await storage.write(Object.assign({}, ...ended.map((share) => unreportedRow(share)))).catch(() => {});
  return summaryOf(plan, results);
}
