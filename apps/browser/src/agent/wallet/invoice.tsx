import { HOUR, systemClock } from "@didactyl/util";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import * as z from "zod";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Qr } from "../../ui/qr.tsx";
import type { Turn } from "../chat/turns.ts";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";

const FIRST_LOOK_MS = 3000;
/** Each look may be a write to a relay, so they grow rarer. The agent collects a paid invoice by itself too. */
const SLOWEST_LOOK_MS = 30_000;

const checkSchema = z.object({ invoices: z.array(z.object({ state: z.string() })) });

/**
 * Has the agent check one invoice, or all that are open, for as long as `goesOn` says so. That gets their states, or
 * undefined if the check failed. Gives the function that ends the watch.
 */
export function watchInvoices(
  agent: View["agent"],
  which: { quote?: string },
  goesOn: (states?: string[]) => boolean,
): () => void {
  let isWatching = true;
  let cancel = systemClock.after(FIRST_LOOK_MS, () => look(FIRST_LOOK_MS));
  async function look(waitedMs: number): Promise<void> {
    const found = await readTool(agent, "cashu_wallet_mint_check", which, checkSchema).catch(() => undefined);
    if (!isWatching || !goesOn(found?.invoices.map(({ state }) => state))) return;
    const waitMs = Math.min(SLOWEST_LOOK_MS, waitedMs * 1.2);
    cancel = systemClock.after(waitMs, () => look(waitMs));
  }
  return () => {
    isWatching = false;
    cancel();
  };
}

export function InvoiceCode({ invoice, sats }: { invoice: string; sats?: number }): VNode {
  return (
    <div class="stack invoice">
      {/* In capitals, the code is smaller. */}
      <Qr text={`lightning:${invoice}`.toUpperCase()} label={`A Lightning invoice${sats ? ` of ${sats} sats` : ""}`} />
      <div class="row">
        <span>Pay {sats ? `${sats.toLocaleString()} sats` : "it"} with any Lightning wallet.</span>
        <a href={`lightning:${invoice}`}>Open in a wallet</a>
        <CopyButton text={invoice} what="the invoice" />
      </div>
    </div>
  );
}

/**
 * The code of the invoice that ends a request for sats, until that is paid or old. Code writes those requests. An invoice
 * in a model's answer could be anyone's, and gets none.
 */
export function ChatInvoice({ agent, turn }: Pick<View, "agent"> & { turn: Turn }): VNode | null {
  const isRequest = turn.status === "failed" || /^\/wallet\b/i.test(turn.text);
  const invoice = isRequest ? /\n\n(ln[a-z\d]{99,})$/.exec(turn.answer)?.[1] : undefined;
  const isRecent = (): boolean => Date.now() < turn.at + HOUR * 1000;
  const [isOpen, setOpen] = useState(isRecent);
  useEffect(() => {
    if (!isOpen || !invoice) return undefined;
    return watchInvoices(agent, {}, (states) => {
      // One that the agent has collected is no longer listed.
      const stays = isRecent() && states?.length !== 0 && !states?.includes("done");
      setOpen(stays);
      return stays;
    });
  }, [agent, invoice]);
  return isOpen && invoice ? <InvoiceCode invoice={invoice} /> : null;
}
