import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import * as z from "zod";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { useKept } from "../../ui/use-kept.ts";
import { Form } from "../form.tsx";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";
import { InvoiceCode, watchInvoices } from "./invoice.tsx";

const SUGGESTED_SATS = "1000";

const invoiceSchema = z.object({
  quote: z.string(),
  invoice: z.string().regex(/^ln[a-z\d]+$/),
  amount: z.number(),
  expires: z.string(),
});
type Invoice = z.output<typeof invoiceSchema> & { isPaid?: boolean };

/** With `isNeeded`, an invoice is shown unasked. */
export function TopUp({ agent, status, onFunds, isNeeded }: View & { onFunds(): void; isNeeded: boolean }): VNode {
  const hasMint = Boolean(agent.settings().wallet?.mints?.length);
  const [amount, setAmount] = useState(SUGGESTED_SATS);
  const [token, setToken] = useState("");
  const tool = hasMint ? "cashu_wallet_mint_quote" : "lightning_receive";
  // An invoice of the owner's own wallet must not pass for one that buys ecash, once a mint is added.
  const kept = useKept<Invoice | undefined>(`${status.pubkey} ${tool}`, undefined);
  const shown = kept.get();
  const unasked = useAction();

  async function getInvoice(): Promise<undefined> {
    const digits = /^\s*(\d{1,3}(?:[,. ]\d{3})+|\d+)\s*(sats?)?\s*$/i.exec(amount)?.[1]?.replace(/\D/g, "");
    if (!Number(digits)) throw new Error("Give a whole number of sats.");
    kept.set(await readTool(agent, tool, { amount: Number(digits) }, invoiceSchema));
  }
  useEffect(() => void (isNeeded && !kept.get() && unasked.run(getInvoice)), [isNeeded]);

  useEffect(() => {
    if (!shown || shown.isPaid) return undefined;
    return watchInvoices(agent, { quote: shown.quote }, (states) => {
      const isPaid = states?.[0] === "done";
      const isOver = isPaid || Date.parse(shown.expires) < Date.now();
      if (isPaid) onFunds();
      if (isOver) kept.set(isPaid ? { ...shown, isPaid } : undefined);
      return !isOver;
    });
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
      {!hasMint && <p class="muted">No mint is set, so this pays into your own wallet.</p>}
      {isNeeded && !shown?.isPaid && <Notice>The agent has no credit to think with yet.</Notice>}
      <Form inline submit="Get an invoice" act={getInvoice}>
        <Field label="Sats to add" value={amount} onValue={setAmount} />
      </Form>
      {unasked.report}
      {shown?.isPaid && (
        <Notice>
          <span>
            Paid: {shown.amount.toLocaleString()} sats have arrived. <a href="#/chat">Write to your agent</a>
          </span>
        </Notice>
      )}
      {shown && !shown.isPaid && <InvoiceCode invoice={shown.invoice} sats={shown.amount} />}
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
