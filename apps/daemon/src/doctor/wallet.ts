import type { Settings } from "@didactyl/agent";
import { parseJson, readTextWithin } from "@didactyl/util";
import * as z from "zod";
import { type Finding, fail, ok, skip, type Verdict } from "./finding.ts";

const MAX_BYTES = 1_000_000;
const keysetsSchema = z.object({ keysets: z.array(z.object({ unit: z.string(), active: z.boolean() })) });

async function checkMint(url: string, ms: number): Promise<Verdict> {
  let body: string | undefined;
  try {
    const response = await fetch(`${url}/v1/keysets`, { redirect: "error", signal: AbortSignal.timeout(ms) });
    body = await readTextWithin(response.body, MAX_BYTES);
  } catch {
    return fail("The mint did not answer.", "Check its address in wallet.mints. Keep it listed while it holds ecash.");
  }
  const { keysets = [] } = keysetsSchema.safeParse(parseJson(body ?? "")).data ?? {};
  return keysets.some(({ unit, active }) => active && unit === "sat")
    ? ok("The mint answers, and issues sats.")
    : fail("It did not answer as a Cashu mint that issues sats.", "Check its address in wallet.mints.");
}

/** Gives nothing for an agent that has no wallet and needs none. It moves no money. */
export async function checkWallet({ llm, wallet }: Settings, ms: number): Promise<Finding[]> {
  const { mints = [], nwc } = wallet ?? {};
  const verdicts: Omit<Finding, "check">[] = await Promise.all(
    mints.map(async (subject) => ({ subject, ...(await checkMint(subject, ms)) })),
  );
  if (llm?.pay && mints.length === 0)
    verdicts.push(
      fail("llm.pay buys credit with ecash, but no mint is set.", "Put the provider's mint in wallet.mints."),
    );
  if (nwc) verdicts.push(skip("wallet.nwc is set. To try it, send the agent /cashu_wallet_balance."));
  return verdicts.map((verdict) => ({ check: "wallet", ...verdict }));
}
