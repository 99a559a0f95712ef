// The first invoice of an agent that is to pay for its model, and has yet to buy any credit.
import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@didactyl/agent";
import { plural } from "@didactyl/util";
import * as z from "zod";
import { invoiceCodeIn } from "./qr.ts";
import { printable } from "./text.ts";

const FIRST_LOOK_MS = 3000;
/** The looks grow rarer, and end after about ten minutes. The agent collects a paid invoice by itself too. */
const SLOWEST_LOOK_MS = 30_000;
const LOOKS = 28;

const ONLY_HERE = "It uses no outside relay, so its sats are lost if its home folder is.";
const checkSchema = z.object({ invoices: z.array(z.object({ state: z.string() })) });

type Payer = Pick<Agent, "settings" | "call" | "command">;

function hasNoCredit(agent: Payer): boolean {
  const { llm, wallet } = agent.settings();
  return Boolean(llm?.pay && !llm.api_key && !wallet?.nwc);
}

const satsOf = async (agent: Payer): Promise<number> => Number((await agent.call("cashu_wallet_balance")).sats ?? 0);

/** Shows the invoice, and says when it is paid. Rejects once the signal aborts. */
export async function offerFirstCredit(
  { agent, embeddedOnly }: { agent: Payer; embeddedOnly: boolean },
  print: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  if (!hasNoCredit(agent) || (await satsOf(agent)) > 0) return;
  const { status, text } = await agent.command("/wallet topup");
  const opening = "It has no credit to think with yet. You can paste a Cashu token here.";
  const lines = [opening, embeddedOnly && ONLY_HERE, printable(text), invoiceCodeIn(text)];
  print(`${lines.filter(Boolean).join("\n")}\n`);
  if (status !== "answered") return;

  for (let look = 0; look < LOOKS; look++) {
    await sleep(Math.min(SLOWEST_LOOK_MS, FIRST_LOOK_MS * 1.2 ** look), undefined, { signal, ref: false });
    if (!hasNoCredit(agent)) return;
    const invoices = checkSchema.safeParse(await agent.call("cashu_wallet_mint_check")).data?.invoices;
    // One that the agent has collected is no longer listed.
    const mayBePaid = invoices?.length === 0 || invoices?.some(({ state }) => state === "done");
    const sats = mayBePaid ? await satsOf(agent) : 0;
    if (sats > 0) return print(`Paid. Its wallet holds ${plural(sats, "sat")}, so it can think now.\n`);
  }
}
