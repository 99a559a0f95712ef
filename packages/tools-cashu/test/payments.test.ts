import { expect, test } from "vitest";
import { never } from "../../agent/test/world.ts";
import { NODE } from "./lightning.ts";
import { MINT_TEXT, sum } from "./mint.ts";
import { walletWorld } from "./world.ts";

test("the daily cap counts fees, and starts again the next day", async () => {
  const t = await walletWorld().start({ dailySats: 10 });
  await t.fund(64);
  expect(await t.tip(5)).toBe("Finished.");
  expect(await t.tip(4)).toMatch(/over what I may spend.*up to 5 sats.*4 sats to npub1/s);
  await t.w.say("no");
  expect(await t.tip(3)).toBe("Finished.");
  await t.w.clock.advance(13 * 3_600_000);
  expect(await t.tip(9)).toBe("Finished.");
  expect([t.bobGot().map(sum), await t.sats()]).toEqual([[5, 3, 9], 44]);
});

test("by default every payment asks, and the price holds until the answer", async () => {
  const t = await walletWorld().start();
  await t.fund(64);
  const question = await t.modelCalls("melt", { invoice: t.invoice(20, MINT_TEXT) });
  expect(question).toContain("up to 24 sats");
  expect(question).toContain(`20 sats to the Lightning node ${NODE.slice(0, 26)}…`);
  expect(question).not.toContain(MINT_TEXT);
  expect(t.mint.paid).toEqual([]);
  Object.assign(t.mint, { reserve: 30, routingFee: 3 });
  expect(await t.w.say("yes")).toEqual(["Finished."]);
  expect(await t.sats()).toBe(40);
});

test("a fee that rises after the gate has judged stops the payment", async () => {
  const t = await walletWorld().start({ dailySats: 100 });
  const { mint } = t;
  const single = await t.fund(16);
  await t.fund(...Array(15).fill(1));
  t.fetch = async (url, init) => {
    const response = await mint.fetch(url, init);
    // Another wallet spends the one large proof just after the price was worked out.
    if (url.endsWith("checkstate") && mint.owed === 31) mint.burn((await t.opened(single)).proofs);
    return response;
  };
  await t.tip(12);
  expect(t.w.results()[0].error).toContain("more than the 13 sats allowed");
  expect([t.bobGot(), await t.sats()]).toEqual([[], 15]);
});

test.each([
  [true, 26],
  [false, 48],
])("a slow Lightning payment holds its ecash until it ends (arrived: %s)", async (arrived, sats) => {
  const t = await walletWorld().start();
  await t.fund(32, 16);
  const invoice = t.invoice(20);
  t.mint.lightning = "hangs";
  expect(await t.call("melt", { invoice })).toMatchObject({ state: "pending" });
  expect((await t.call("melt", { invoice })).error).toContain("already under way");
  expect(await t.call("balance")).toMatchObject({ sats: 16, mints: [{ pending: 32 }], unfinished: [{ amount: 20 }] });
  t.mint.lightning = "pays";
  t.mint.land(arrived);
  await t.w.clock.advance(31_000);
  expect([await t.onRelay(), await t.sats(), t.mint.paid.length]).toEqual([sats, sats, Number(arrived)]);
  expect(t.w.warnings.filter(({ code }) => code === "wallet")).toHaveLength(Number(!arrived));
});

test("a payment that is stopped while the mint is silent is finished once", async () => {
  const t = await walletWorld().start({ dailySats: 100 });
  await t.fund(16);
  t.fetch = (url, init) => t.mint.fetch(url, init).then((response) => (url.endsWith("swap") ? never() : response));
  await t.tip(3);
  await t.w.say("/stop");
  expect(t.bobGot()).toEqual([]);
  t.fetch = t.mint.fetch;
  await t.w.clock.advance(65_000);
  expect([t.bobGot().map(sum), await t.onRelay()]).toEqual([[3], 12]);
});

test("a top-up whose keyset is retired before the mint hears of it is collected with the new one", async () => {
  const t = await walletWorld().start();
  t.mint.receive((await t.call("mint_quote", { amount: 4 })).invoice);
  t.fetch = (url, init) => (url.endsWith("mint/bolt11") ? Promise.reject(new Error("down")) : t.mint.fetch(url, init));
  expect((await t.call("mint_check")).invoices).toMatchObject([{ state: "pending" }]);
  t.mint.rotate();
  t.fetch = t.mint.fetch;
  await t.w.clock.advance(31_000);
  expect(await t.onRelay()).toBe(4);
});

test("a mint that is down does not read as an empty wallet", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  t.fetch = async () => new Response(MINT_TEXT, { status: 502 });
  expect((await t.call("balance")).error).toMatch(/not known.*HTTP 502.*16 sats/);
});

test("a runtime that is not the active one collects nothing by itself", async () => {
  const t = await walletWorld().start();
  t.mint.receive((await t.call("mint_quote", { amount: 4 })).invoice);
  await t.w.stop();
  await t.start({ role: "viewer" });
  await t.w.clock.advance(65_000);
  expect(t.mint.owed).toBe(0);
  await t.w.stop();
  await t.start();
  await t.w.clock.advance(2000);
  expect(await t.onRelay()).toBe(4);
});
