import { hasValidDleq } from "@cashu/cashu-ts";
import { expect, test } from "vitest";
import { MINT_TEXT, sum, testMint } from "./mint.ts";
import { walletWorld } from "./world.ts";

test("with no mint, a tool says how to set one, and works once one is set", async () => {
  const t = await walletWorld().start({ overrides: {} });
  await t.w.clock.advance(60_000);
  expect((await t.call("balance")).error).toContain("wallet.mints");
  expect((await t.call("melt", { invoice: t.invoice(1) })).error).toContain("wallet.mints");
  expect(t.fetched).toEqual([]);
  await t.w.settle(t.w.agent.configure({ wallet: { mints: [`${t.mint.url}/`] } }));
  expect(await t.call("balance")).toMatchObject({ sats: 0, mints: [{ mint: t.mint.url }] });
});

test("tops up, pays, sends and receives, and lets no secret out", async () => {
  const t = await walletWorld({ dleq: true }).start();
  const { mint, bob, w } = t;
  const { invoice, quote } = await t.call("mint_quote", { amount: 64 });
  expect((await t.call("mint_check", { quote })).invoices).toMatchObject([{ state: "unpaid" }]);
  mint.receive(invoice);
  await w.clock.advance(31_000);
  expect(await t.onRelay()).toBe(64);
  expect((await t.call("mint_check", { quote })).invoices).toMatchObject([{ state: "done" }]);

  const bill = t.invoice(20, MINT_TEXT);
  expect(await t.call("melt", { invoice: ` LIGHTNING:${bill.toUpperCase()}\n` })).toMatchObject({ amount: 20, fee: 3 });
  expect((await t.call("melt", { invoice: bill })).error).toContain("already paid");
  await w.clock.advance(1000);
  expect(await t.call("send_token", { recipient: bob.pubkey, amount: 5 })).toMatchObject({ state: "done", fee: 1 });
  await w.clock.advance(1000);
  const token = mint.token([mint.issue(8)], MINT_TEXT);
  expect(await t.call("receive_token", { token: `cashu:${token}\n` })).toMatchObject({ amount: 7, fee: 1 });
  expect((await t.call("receive_token", { token })).error).toContain("already");

  expect([await t.sats(), await t.onRelay(), t.bobGot().map(sum), mint.paid]).toEqual([42, 42, [5], [bill]]);
  const { entries } = await t.call("history");
  const moves = entries.map(({ direction, amount }) => `${direction} ${amount}`);
  // Making change for the invoice cost one sat, in the same second as paying it.
  expect(moves.filter((move) => move !== "out 1")).toEqual(["in 7", "out 6", "out 22", "in 64"]);
  expect(moves).toHaveLength(5);

  const held = (await Promise.all(w.relay.find({ kinds: [7375] }).map(t.opened))).flatMap(({ proofs }) => proofs);
  const [[, key]] = await t.opened(w.relay.find({ kinds: [17375] })[0]);
  const secrets = [...held, ...t.bobGot().flat()].flatMap(({ secret, C }) => [secret, C]);
  const seen = JSON.stringify([t.said, w.relay.find()]);
  for (const secret of [...secrets, ...mint.quotes.keys(), key, bob.inbox[0].text, MINT_TEXT]) {
    expect(seen).not.toContain(secret);
  }
});

test("a nutzap is locked to its recipient, with DLEQ proofs and the mint as they spell it", async () => {
  const t = await walletWorld({ dleq: true }).start();
  await t.fund(8);
  const zap = { recipient: t.bob.pubkey, amount: 3, comment: "Thanks", event_id: "ab".repeat(32) };
  expect((await t.call("nutzap", zap)).error).toContain("10019");
  await t.bobTakesNutzaps("https://other.example");
  expect((await t.call("nutzap", zap)).error).toContain("none of my mints");
  await t.w.clock.advance(1000);
  await t.bobTakesNutzaps(`${t.mint.url}/`);
  expect(await t.call("nutzap", zap)).toMatchObject({ state: "done", amount: 3, fee: 1 });
  const [{ tags, content }] = t.w.relay.find({ kinds: [9321] });
  expect([content, Object.fromEntries(tags)]).toMatchObject(["Thanks", { u: `${t.mint.url}/`, e: zap.event_id }]);
  const [proofs] = t.bobGot();
  expect(sum(proofs)).toBe(3);
  for (const proof of proofs) {
    expect(JSON.parse(proof.secret)).toMatchObject(["P2PK", { data: `02${t.bob.pubkey}` }]);
    expect(hasValidDleq(proof, t.mint.keys())).toBe(true);
  }
  expect(() => t.mint.checkInputs(proofs.map(({ dleq, ...proof }) => proof))).toThrow();
});

test("redeems good nutzaps by itself, once, and refuses the others", async () => {
  const t = await walletWorld().start();
  const { mint, w } = t;
  const lock = await t.enableNutzaps();
  const stranger = testMint({ url: "https://other.example", now: w.now });
  const good = await t.nutzap([mint.issue(8, lock)], mint.url, MINT_TEXT);
  await t.nutzap([stranger.issue(8, lock)], stranger.url);
  await t.nutzap([{ ...mint.issue(4, lock), dleq: undefined }]);
  await t.nutzap([{ ...mint.issue(4, lock), amount: 16 }]);
  await t.nutzap([mint.issue(4, `02${t.bob.pubkey}`)]);
  await t.nutzap([mint.issue(4)]);
  await t.nutzap(["nonsense"]);
  await w.clock.advance(2000);
  expect(await t.sats()).toBe(7);
  expect((await t.call("nutzap", { action: "redeem" })).nutzaps).toEqual([]);
  expect(w.relay.find({ kinds: [7376] })).toMatchObject([
    {
      tags: [
        ["e", good.id, "", "redeemed"],
        ["p", t.bob.pubkey],
      ],
    },
  ]);
  expect(t.fetched.filter((url) => url.endsWith("/swap") || !url.startsWith(mint.url))).toHaveLength(1);
  expect(JSON.stringify([t.said, await t.call("history")])).not.toContain(MINT_TEXT);
});

test("bad input gets a clear error and costs nothing", async () => {
  const t = await walletWorld().start();
  const { mint, bob, w } = t;
  await t.fund(8);
  const stranger = testMint({ url: "https://other.example", now: w.now });
  const spent = [mint.issue(4)];
  mint.burn(spent);
  const old = t.invoice(1);
  await w.clock.advance(3_600_000);
  for (const [tool, input, words] of [
    ["receive_token", { token: stranger.token([stranger.issue(8)]) }, "not contacted"],
    ["receive_token", { token: mint.token(spent) }, "already spent"],
    ["receive_token", { token: mint.token([mint.issue(1)]) }, "fee"],
    ["receive_token", { token: mint.token([mint.issue(4, `02${bob.pubkey}`)]) }, "not locked to this wallet"],
    ["receive_token", { token: mint.token(spent).slice(0, 90) }, "not a whole"],
    ["mint_quote", { amount: 1, mint: stranger.url }, "not contacted"],
    ["mint_quote", { amount: 0.5 }, "amount"],
    ["mint_check", { quote: "nope" }, "No open invoice"],
    ["melt", { invoice: t.invoice(1).slice(0, -1) }, "not a whole"],
    ["melt", { invoice: t.invoice(0) }, "no amount"],
    ["melt", { invoice: old }, "expired"],
    ["melt", { invoice: t.invoice(5) }, "not enough"],
    ["send_token", { recipient: bob.pubkey, amount: 8 }, "not enough"],
    ["send_token", { recipient: "05".padStart(64, "0"), amount: 1 }, "Nobody can have that key"],
    ["nutzap", {}, "recipient and amount"],
  ]) {
    expect((await t.call(tool, input)).error).toContain(words);
  }
  mint.lightning = "fails";
  expect((await t.call("melt", { invoice: t.invoice(1) })).error).toContain("Lightning payment failed");
  expect(await t.sats()).toBe(8);
  expect(t.fetched.filter((url) => !url.startsWith(mint.url))).toEqual([]);
  const quoting = t.said.filter((each) => JSON.stringify(each).includes(MINT_TEXT));
  expect(quoting.filter((each) => !JSON.stringify(each).includes("untrusted"))).toEqual([]);
});

test("takes no money to a mint that could not restore it", async () => {
  const t = await walletWorld().start();
  t.mint.nuts = [7, 8];
  expect((await t.call("mint_quote", { amount: 1 })).error).toContain("NUT-07, 08 or 09");
});
