import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import * as z from "zod";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Empty } from "../../ui/empty.tsx";
import { Notice } from "../../ui/notice.tsx";
import { Time } from "../../ui/time.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import { Page } from "../page.tsx";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";
import { Thinking, WalletSettings } from "./set-up.tsx";
import { TopUp } from "./top-up.tsx";

const balanceSchema = z.object({
  sats: z.number(),
  mints: z.array(z.object({ mint: z.string(), sats: z.number(), pending: z.number().optional() })),
  admins_wallet: z.object({ sats: z.number().optional(), error: z.string().optional() }).optional(),
  unfinished: z.array(z.object({ amount: z.number(), since: z.string(), why: z.string().default("") })).default([]),
  incomplete: z.string().optional(),
  note: z.string().optional(),
});
const historySchema = z.object({
  entries: z.array(z.object({ at: z.string(), direction: z.string(), amount: z.number().nullable() })),
});

const inSats = (sats: number): string => `${sats.toLocaleString()} sat${sats === 1 ? "" : "s"}`;

function Balance({ status, balance }: View & { balance: z.output<typeof balanceSchema> }): VNode {
  const { sats, mints, admins_wallet: own, unfinished, incomplete, note } = balance;
  const [today] = status.usage;
  const figures: [string, number | undefined][] = [
    ["Ecash", mints.length > 0 || !own ? sats : undefined],
    ["Your own wallet", own?.sats],
    ["Thinking today", today?.thinkingSats],
    ["Payments today", today?.sats],
  ];
  const warnings = [
    ...unfinished.map(({ amount, why }) => `${inSats(amount)} are pending. ${why}`),
    ...[own?.error, incomplete, note].filter((text) => text !== undefined),
  ];
  return (
    <>
      <dl class="figures">
        {figures.map(
          ([name, value]) =>
            value !== undefined && (
              <div key={name}>
                <dt class="eyebrow">{name}</dt>
                <dd>{inSats(value)}</dd>
              </div>
            ),
        )}
      </dl>
      {mints.map(({ mint, sats: held }) => (
        <p key={mint} class="muted small">
          {inSats(held)} at {mint}
        </p>
      ))}
      {warnings.map((text) => (
        <Notice key={text} kind="warn">
          {text}
        </Notice>
      ))}
    </>
  );
}

function History({ agent, version }: View & { version: object }): VNode {
  const { value, error } = useLoaded(() => readTool(agent, "cashu_wallet_history", {}, historySchema), [version]);
  return (
    <Card title="History">
      {error && <Notice kind="error">{error}</Notice>}
      {value?.entries.length === 0 && <Empty title="Nothing yet">Ecash that comes and goes is listed here.</Empty>}
      <ul class="list ruled">
        {value?.entries.map(({ at, direction, amount }, index) => (
          <li key={`${index} ${at}`} class="row">
            <span class="grow">
              {direction === "in" ? "Received" : "Spent"} {inSats(amount ?? 0)}
            </span>
            <span class="muted small">
              <Time at={Date.parse(at)} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Funds(view: View): VNode {
  const { agent } = view;
  const [version, setVersion] = useState({});
  const refresh = (): void => setVersion({});
  useEffect(() => agent.on("change", ({ what }) => what === "settings" && refresh()), [agent]);
  const { value, error, isLoading } = useLoaded(
    () => readTool(agent, "cashu_wallet_balance", {}, balanceSchema),
    [version],
  );
  const { llm, wallet } = agent.settings();
  const isFirstCredit = Boolean(llm?.pay && !llm.api_key && !wallet?.nwc);
  const topUp = <TopUp {...view} onFunds={refresh} isNeeded={isFirstCredit && value?.sats === 0} />;
  return (
    <>
      {isFirstCredit && topUp}
      <Card title="Balance">
        {value && <Balance {...view} balance={value} />}
        {error && <Notice kind="error">{error}</Notice>}
        <div class="row">
          <Button aria-disabled={isLoading} onClick={refresh}>
            {isLoading ? "Checking…" : "Check again"}
          </Button>
        </div>
      </Card>
      {!isFirstCredit && topUp}
      {wallet?.mints?.length ? <History {...view} version={version} /> : null}
    </>
  );
}

export function WalletView(view: View): VNode {
  const { mints = [], nwc } = view.agent.settings().wallet ?? {};
  return (
    <Page
      title="Wallet"
      lead="The agent’s sats, for zaps, payments and thinking. Put in only what you can afford to lose."
    >
      {(mints.length > 0 || nwc) && <Funds {...view} />}
      <Thinking {...view} />
      <WalletSettings {...view} />
    </Page>
  );
}
