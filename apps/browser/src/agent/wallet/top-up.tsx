import { systemClock } from "@didactyl/util";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import * as z from "zod";
import { Card } from "../../ui/card.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { Qr } from "../../ui/qr.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { useKept } from "../../ui/use-kept.ts";
import { Form } from "../form.tsx";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";

const SUGGESTED_SATS = "1000";
const FIRST_LOOK_MS = 3000;
/** Each look may be a write to a relay, so they grow rarer. The agent collects a paid invoice by itself too. */
const SLOWEST_LOOK_MS = 30_000;

const invoiceSchema = z.object({
  quote: z.string(),
  invoice: z.string().regex(/^ln[a-z\d]+$/),
  amount: z.number(),
  expires: z.string(),
});
const checkSchema = z.object({ invoices: z.array(z.object({ state: z.string() })) });
type Invoice = z.output<typeof invoiceSchema> & { isPaid?: boolean };

/** With `isNeeded`, an invoice is shown unasked. */
export function TopUp({ agent, status, onFunds, isNeeded }: View & { onFunds(): void; isNeeded: boolean }): VNode {
  const hasMint = Boolean(agent.settings().wallet?.mints?.length);
  const [amount, setAmount] = useState(SUGGESTED_SATS);
  const [token, setToken] = useState("");
  const kept = useKept<Invoice | undefined>(`${status.pubkey} invoice`, undefined);
  const shown = kept.get();
  const unasked = useAction();

  async function getInvoice(): Promise<undefined> {
    const digits = /^\s*(\d{1,3}(?:[,. ]\d{3})+|\d+)\s*(sats?)?\s*$/i.exec(amount)?.[1]?.replace(/\D/g, "");
    if (!Number(digits)) throw new Error("Give a whole number of sats.");
    const tool = hasMint ? "cashu_wallet_mint_quote" : "lightning_receive";
    kept.set(await readTool(agent, tool, { amount: Number(digits) }, invoiceSchema));
  }
  useEffect(() => void (isNeeded && !kept.get() && unasked.run(getInvoice)), [isNeeded]);

  useEffect(() => {
    if (!shown || shown.isPaid) return undefined;
    const open = shown;
    let isWatching = true;
    let cancel = systemClock.after(FIRST_LOOK_MS, () => look(FIRST_LOOK_MS));
    async function look(waitedMs: number): Promise<void> {
      const found = await readTool(agent, "cashu_wallet_mint_check", { quote: open.quote }, checkSchema).catch(
        () => {},
      );
      const isPaid = found?.invoices[0]?.state === "done";
      if (!isWatching) return;
      if (isPaid) onFunds();
      if (isPaid || Date.parse(open.expires) < Date.now()) return kept.set(isPaid ? { ...open, isPaid } : undefined);
      const waitMs = Math.min(SLOWEST_LOOK_MS, waitedMs * 1.2);
      cancel = systemClock.after(waitMs, () => look(waitMs));
    }
    return () => {
      isWatching = false;
      cancel();
    };
  }, [shown]);

  async function takeToken(): Promise<string> {
    if (!/cashu[AB]\S{20}/.test(token)) throw new Error("That is not a whole Cashu token (cashuA… or cashuB…).");
    const { status: ended, text } = await agent.command(`/wallet ${token}`);
    if (ended !== "answered") throw new Error(text);
    setToken("");
    onFunds();
    return text;
  }

  return (
    <Card title="Top up">
      {isNeeded && !shown?.isPaid && <Notice>The agent has no credit to think with yet.</Notice>}
      <Form inline submit="Get an invoice" act={getInvoice}>
        <Field label="Sats to add" value={amount} onValue={setAmount} />
      </Form>
      {unasked.report}
      {shown?.isPaid && <Notice>Paid: {shown.amount.toLocaleString()} sats have arrived.</Notice>}
      {shown && !shown.isPaid && (
        <div class="stack invoice">
          {/* In capitals, the code is smaller. */}
          <Qr text={`lightning:${shown.invoice}`.toUpperCase()} label={`A Lightning invoice of ${shown.amount} sats`} />
          <div class="row">
            <span>Pay {shown.amount.toLocaleString()} sats with any Lightning wallet.</span>
            <a href={`lightning:${shown.invoice}`}>Open in a wallet</a>
            <CopyButton text={shown.invoice} what="the invoice" />
          </div>
        </div>
      )}
      {hasMint && (
        <Form inline submit="Take it" act={takeToken}>
          <Field
            label="Or paste a Cashu token"
            type="password"
            placeholder="cashuB…"
            value={token}
            onValue={setToken}
          />
        </Form>
      )}
    </Card>
  );
}
