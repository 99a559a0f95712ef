import { memoryStorage } from "@didactyl/nostr";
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
  // The amount, the reserve, and the mint's fees for making change and for paying.
  expect(question).toContain("up to 25 sats");
  expect(question).toContain(`20 sats to the Lightning node ${NODE.slice(0, 26)}…`);
  expect(question).not.toContain(MINT_TEXT);
  expect(t.mint.paid).toEqual([]);
  Object.assign(t.mint, { reserve: 30, routingFee: 3 });
  expect(await t.w.say("yes")).toEqual(["Finished."]);
  expect(await t.sats()).toBe(39);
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
  expect(await t.call("balance")).toMatchObject({
    sats: 16,
    mints: [{ pending: 32 }],
    unfinished: [{ amount: 20, holds: 32, why: "The Lightning payment is on its way." }],
  });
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

test("a Lightning payment that hangs freezes little more than it costs", async () => {
  const t = await walletWorld().start();
  await t.fund(2048);
  t.mint.lightning = "hangs";
  expect(await t.call("melt", { invoice: t.invoice(10) })).toMatchObject({ state: "pending" });
  const { sats, mints } = await t.call("balance");
  expect([sats, mints[0].pending]).toEqual([2031, 16]);
  t.mint.land(true);
  await t.w.clock.advance(31_000);
  expect([await t.sats(), t.mint.owed]).toEqual([2035, 2035]);
});

test("a mint's own reason for a refusal is given, as foreign text", async () => {
  const t = await walletWorld().start({ dailySats: 100 });
  await t.fund(8);
  const detail = `Melts are off today. Quote ${"ab".repeat(32)}`;
  t.fetch = async (url, init) =>
    url.endsWith("melt/quote/bolt11")
      ? Response.json({ code: 20003, detail }, { status: 400 })
      : t.mint.fetch(url, init);
  await t.modelCalls("melt", { invoice: t.invoice(1) });
  const said = "Melts are off today. Quote …";
  expect(t.w.results()).toMatchObject([{ success: false, said, untrusted: expect.any(String) }]);

  t.fetch = t.mint.fetch;
  t.mint.lightning = "fails";
  expect(await t.call("melt", { invoice: t.invoice(1) })).toMatchObject({
    said: MINT_TEXT,
    untrusted: expect.any(String),
  });
  expect(await t.call("balance")).not.toHaveProperty("untrusted");
});

test("the daily cap holds for a runtime that takes over, and for one with an empty home", async () => {
  const t = await walletWorld().start({ dailySats: 10 });
  await t.fund(64);
  expect(await t.tip(5)).toBe("Finished.");
  await t.w.stop();
  await t.start({ dailySats: 10, storage: memoryStorage() });
  expect(await t.tip(4)).toContain("over what I may spend");
  await t.w.say("no");
  expect(await t.tip(3)).toBe("Finished.");
  await t.w.stop();
  await t.start({ dailySats: 10 });
  expect(await t.tip(1)).toContain("over what I may spend");
  expect(t.bobGot().map(sum)).toEqual([5, 3]);
});
