import { expect, it } from "vitest";
import { invoiceFor } from "../../../packages/tools-cashu/test/lightning.ts";
import { serveMint } from "../../../packages/tools-cashu/test/mint.ts";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";

it("tops up its wallet, asks before it pays, and has the rest after a kill", async () => {
  const mint = await serveMint();
  const bill = invoiceFor(20, Math.floor(Date.now() / 1000));
  const script = [calling("cashu_wallet_melt", { invoice: bill })];
  const { llm } = await serveModel((last) => script.shift() ?? { content: last.content });
  const home = makeHome({ llm, wallet: { mints: [mint.url] } });
  const ask = async (text) => (await home.run(["ask", text])).stdout;
  const { stop, events } = await home.start();

  mint.receive(/lnbc\w+/.exec(await ask('/cashu_wallet_mint_quote {"amount":64}'))[0]);
  await ask("/cashu_wallet_mint_check");
  expect(await ask("Pay the bill")).toContain("up to 24 sats");
  expect(mint.paid).toEqual([]);
  expect(await ask("yes")).toContain('"state":"done"');
  const token = mint.token([mint.issue(8)]);
  script.push(calling("cashu_wallet_receive_token", { token }));
  expect(await ask(`Take ${token.slice(0, 60)}\n${token.slice(60)}`)).toContain('"amount":7');
  await stop("SIGKILL");

  expect(await ask("/cashu_wallet_balance")).toMatch(/sats\W+49\b/);
  expect([mint.paid, mint.owed]).toEqual([[bill], 49]);
  const log = JSON.stringify(events());
  expect(log).toContain("Take [Cashu token]");
  for (const secret of [...mint.quotes.keys(), token.slice(0, 40), token.slice(60, 100)])
    expect(log).not.toContain(secret);
}, 90_000);
