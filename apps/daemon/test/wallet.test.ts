import { expect, it } from "vitest";
import { invoiceFor } from "../../../packages/tools-cashu/test/lightning.ts";
import { serveMint } from "../../../packages/tools-cashu/test/mint.ts";
import { serveRoutstr } from "../../../packages/tools-cashu/test/routstr.ts";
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
  expect(await ask("Pay the bill")).toContain("up to 25 sats");
  expect(mint.paid).toEqual([]);
  expect(await ask("yes")).toContain('"state":"done"');
  const token = mint.token([mint.issue(8)]);
  expect(await ask(`Take ${token.slice(0, 60)}\n${token.slice(60)}`)).toContain("I took 7 sats");
  await stop("SIGKILL");

  expect(await ask("/cashu_wallet_balance")).toMatch(/sats\W+48\b/);
  expect([mint.paid, mint.owed]).toEqual([[bill], 48]);
  const log = JSON.stringify(events());
  expect(log).toContain("Take [a Cashu token]");
  for (const secret of [...mint.quotes.keys(), token.slice(0, 40), token.slice(60, 100)])
    expect(log).not.toContain(secret);
}, 90_000);

it("goes from an empty home with no API key to an answered DM, by a pasted token", async () => {
  const mint = await serveMint();
  const provider = await serveRoutstr({ mint });
  const home = makeHome({ llm: { base_url: provider.url, model: "small", pay: {} }, wallet: { mints: [mint.url] } });
  const ask = async (text) => (({ stdout, stderr }) => stdout + stderr)(await home.run(["ask", text]));
  const { events } = await home.start();
  expect(await ask("Hello")).toMatch(/no credit.*\nlnbc/s);
  const token = provider.tokenOf(300);
  expect([await ask(token), provider.prompts]).toEqual([expect.stringContaining("I took 299 sats"), []]);
  expect([await ask("Hello"), provider.deposits]).toEqual([expect.stringContaining("Thought."), [199]]);
  for (const secret of [token.slice(0, 40), ...provider.balances.keys()])
    expect(JSON.stringify([events(), provider.prompts, home.read("config.json")])).not.toContain(secret);
}, 90_000);
