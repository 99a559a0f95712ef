import { expect, it } from "vitest";
import { invoiceFor } from "../../../../packages/tools-cashu/test/lightning.ts";
import { testMint } from "../../../../packages/tools-cashu/test/mint.ts";
import { bareWorld } from "./bare.ts";

it("loads the wallet only once a mint is set, and then receives and pays", async () => {
  const now = () => Math.floor(Date.now() / 1000);
  const mint = testMint({ now, dleq: true });
  const { context, allow, ready } = await bareWorld();
  allow(/mint\.example/);
  await context.route(`${mint.url}/**`, (route) => {
    const request = route.request();
    const [status, json] = mint.answer(request.method(), new URL(request.url()).pathname, request.postData());
    return route.fulfill({ status, json });
  });
  const loaded = [];
  context.on("request", (request) => /\/wallet-.*\.js$/.test(request.url()) && loaded.push(request.url()));
  const tab = await ready();
  expect((await tab.call("cashu_wallet_balance", {})).error).toContain("wallet.mints");
  expect(loaded).toEqual([]);

  await tab.configure({ wallet: { mints: [mint.url] } });
  expect(await tab.call("cashu_wallet_receive_token", { token: mint.token([mint.issue(32)]) })).toMatchObject({
    amount: 31,
  });
  expect(await tab.call("cashu_wallet_melt", { invoice: invoiceFor(10, now()) })).toMatchObject({ state: "done" });
  expect([(await tab.call("cashu_wallet_balance", {})).sats, mint.owed, loaded.length]).toEqual([19, 19, 1]);
});
