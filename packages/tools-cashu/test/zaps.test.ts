import { call } from "@didactyl/core/testing";
import fc from "fast-check";
import { neventEncode, npubEncode } from "nostr-tools/nip19";
import { verifyEvent } from "nostr-tools/pure";
import { expect, test } from "vitest";
import "../../agent/src/as-admin/as-admin.ts";
import { spy } from "../../agent/test/world.ts";
import { testBunker } from "../../signer-interface/test/bunker.ts";
import { cashuTools } from "../src/index.ts";
import { divide } from "../src/lightning/shares.ts";
import { MINT_TEXT } from "./mint.ts";
import { mortal } from "./mortal.ts";
import { walletWorld } from "./world.ts";

async function funded(options = {}) {
  const t = await walletWorld().start(options);
  await t.fund(128, 32, 8, 4);
  await t.givesAddress(t.bob, "bob");
  return t;
}
const invoicesOf = ({ lnurl }) => lnurl.asked.map(({ invoice }) => invoice);

test("one question names the person, the amount and the fees, and that invoice is paid, also after a restart", async () => {
  const t = await funded();
  const note = await t.bob.publish({ kind: 1, content: "Good morning" });
  const question = await t.modelCalls("nostr_zap", { event_id: neventEncode(note), amount: 21, comment: "GM & co" });
  expect(question).toMatch(
    /zap 21 sats.*Good morning.*GM & co.*up to 25 sats.*"bob", at bob@pay.example.*at most 4 sats/s,
  );
  await t.w.stop();
  await t.start();
  expect(await t.w.say("yes")).toEqual(["Finished."]);

  expect(t.mint.paid).toEqual(invoicesOf(t));
  const [{ request, sats }, ...others] = t.lnurl.asked;
  expect([sats, others, verifyEvent(request)]).toEqual([21, [], true]);
  expect(request).toMatchObject({ kind: 9734, pubkey: t.w.pubkey, content: "GM & co" });
  const tags = { relays: t.w.relay.url, amount: "21000", p: t.bob.pubkey, e: note.id, k: "1" };
  expect(Object.fromEntries(request.tags)).toEqual({ ...tags, lnurl: expect.stringMatching(/^lnurl1/) });
  expect(t.w.relay.find({ kinds: [9734] })).toEqual([]);
  expect(t.w.results()).toMatchObject([{ state: "done", amount: 21, fee: 2, to: npubEncode(t.bob.pubkey) }]);
});

test("a note's splits are paid by weight, and a part with no address is named and not paid", async () => {
  const t = await funded({ dailySats: 100 });
  const [ann, nobody, unweighted] = [t.w.person(), t.w.person(), t.w.person()];
  await t.givesAddress(ann, "ann");
  await t.givesAddress(unweighted, "carl");
  const weights = [[t.bob, "2"], [ann, "1"], [nobody, "1"], [unweighted]];
  const tags = weights.map(([{ pubkey }, ...weight]) => ["zap", pubkey, "wss://relay.example", ...weight]);
  const note = await t.bob.publish({ kind: 1, content: "By all of us", tags });
  expect(await t.modelCalls("nostr_zap", { event_id: note.id, recipient: t.bob.pubkey, amount: 41 })).toBe("Finished.");
  expect(t.lnurl.asked.map(({ name, sats }) => `${name} ${sats}`)).toEqual(["bob 21", "ann 10"]);
  expect(t.mint.paid).toEqual(invoicesOf(t));
  expect(t.w.results()).toMatchObject([{ no_lightning_address: [npubEncode(nobody.pubkey)] }]);

  t.lnurl.endpoint = { minSendable: 15_000 };
  expect((await t.call("nostr_zap", { event_id: note.id, amount: 41 })).error).toContain(npubEncode(ann.pubkey));
});

test("parts are whole sats that add up, each within a sat of its weight", () => {
  const weights = fc.array(fc.double({ min: 0.001, max: 1e6, noNaN: true }), { minLength: 1, maxLength: 10 });
  const holds = (amount, given) => {
    const [parts, all] = [divide(amount, given), given.reduce((a, b) => a + b)];
    expect(parts.reduce((a, b) => a + b)).toBe(amount);
    for (const [at, part] of parts.entries())
      expect(Math.abs(part - (amount * given[at]) / all)).toBeLessThanOrEqual(1);
  };
  fc.assert(fc.property(fc.integer({ min: 1, max: 1e7 }), weights, holds), { seed: 1 });
});

test("an invoice that expires before the yes is not replaced unasked", async () => {
  const t = await funded();
  t.lnurl.answer = { pr: t.invoice(5) };
  await t.w.clock.advance(3_000_000);
  await t.modelCalls("lightning_pay", { to: "bob@pay.example", amount: 5 });
  await t.w.clock.advance(900_000);
  t.lnurl.answer = undefined;
  expect(await t.w.say("yes")).toEqual([expect.stringContaining("May I pay 5 sats")]);
  expect(t.mint.paid).toEqual([]);
  await t.w.say("yes");
  expect(t.mint.paid).toEqual([t.lnurl.asked[1].invoice]);
});

test("what cannot be paid as asked is refused, and costs nothing", async () => {
  const t = await funded();
  const to = "⚡ Bob@Pay.example ";
  for (const [server, input, words] of [
    [{ answer: { pr: t.invoice(50) } }, { to, amount: 5 }, "for 50 sats, not the amount of 5"],
    [{ answer: { pr: t.invoice(0) } }, { to, amount: 5 }, "for 0 sats"],
    [{ answer: { pr: MINT_TEXT } }, { to, amount: 5 }, "other than an invoice"],
    [{ endpoint: { minSendable: 10_000 } }, { to, amount: 5 }, "from 10 to 1000 sats"],
    [{ endpoint: { callback: "http://pay.example/pay/bob" } }, { to, amount: 5 }, "https"],
    [{}, { to }, "Give the amount"],
    [{}, { to: `"${t.invoice(7)}".`, amount: 5 }, "for 7 sats, not 5"],
    [{}, { to: npubEncode(t.bob.pubkey), amount: 5 }, "nostr_zap"],
    [{}, { to, amount: 500 }, "not enough"],
    [{ endpoint: { allowsNostr: false } }, { recipient: t.bob.pubkey, amount: 5 }, "takes no zaps"],
    [{}, { event_id: "ab".repeat(32), amount: 5 }, "could not find"],
    [{}, { amount: 5 }, "recipient"],
  ]) {
    Object.assign(t.lnurl, { answer: undefined, endpoint: {} }, server);
    const result = await t.call(input.to ? "lightning_pay" : "nostr_zap", input);
    expect([result.error, result.untrusted]).toEqual([expect.stringContaining(words), undefined]);
  }
  t.lnurl.answer = { status: "ERROR", reason: MINT_TEXT };
  expect(await t.call("lightning_pay", { to, amount: 5 })).toMatchObject({
    said: MINT_TEXT,
    untrusted: expect.any(String),
  });
  expect([t.mint.paid, await t.sats()]).toEqual([[], 172]);
});

test("someone with no Lightning address is offered a nutzap, and the reverse", async () => {
  const t = await walletWorld().start();
  await t.fund(8);
  const ann = t.w.person();
  await t.givesAddress(ann, "ann");
  await t.bobTakesNutzaps();
  expect((await t.call("nostr_zap", { recipient: t.bob.pubkey, amount: 1 })).error).toContain("cashu_wallet_nutzap");
  expect((await t.call("nutzap", { recipient: ann.pubkey, amount: 1 })).error).toContain("nostr_zap");
});

test.each([
  ["lightning_pay", () => ({ to: "my-secret@pay.example", amount: 5 })],
  ["nostr_zap", (t) => ({ recipient: t.bob.pubkey, amount: 5, comment: "my secret" })],
])("after foreign text, %s tells the payee's server nothing until the admin says yes", async (tool, inputOf) => {
  const t = await funded({ dailySats: 100, tools: [cashuTools(), spy("read", { reads: ["foreign"] })] });
  t.w.model.script = ({ results }) => [call("read"), call(tool, inputOf(t))][results.length] ?? "Finished.";
  expect(await t.w.say("Read it")).toEqual([expect.stringMatching(/up to 12 sats.*after your yes/s)]);
  expect(t.fetched.filter((url) => !url.startsWith(t.mint.url))).toEqual([]);
  expect(await t.w.say("yes")).toEqual(["Finished."]);
  expect([t.mint.paid, t.lnurl.asked.length]).toEqual([invoicesOf(t), 1]);

  await t.w.say("Read it again");
  t.mint.reserve = 20;
  await t.w.say("yes");
  expect([t.w.results().at(-1).error, t.mint.paid.length]).toEqual([expect.stringContaining("12 sats allowed"), 1]);
});

test("a zap that hangs is not begun again, and one that lands unseen asks before a second", async () => {
  const t = await funded({ dailySats: 100 });
  const zap = () => t.modelCalls("nostr_zap", { recipient: t.bob.pubkey, amount: 5 });
  t.mint.lightning = "hangs";
  await zap();
  await zap();
  expect(t.w.results().at(-1).error).toContain("already under way");
  t.mint.land(true);
  await t.w.clock.advance(31_000);
  expect(await zap()).toContain("would be a second one");
  expect(t.mint.paid).toHaveLength(1);
});

test("of two runs that zap alike at once, the second does not make the first's hanging payment forgotten", async () => {
  const t = await funded({ dailySats: 100 });
  const zap = call("nostr_zap", { recipient: t.bob.pubkey, amount: 5 });
  t.w.model.script = ({ results }) => (results.length === 0 ? zap : "Finished.");
  t.mint.lightning = "hangs";
  await t.w.settle(Promise.all(["a", "b"].map((thread) => t.w.agent.ask("Zap Bob", { thread }))));
  expect(await t.w.say("Zap Bob")).toEqual(["Finished."]);
  expect(t.w.results().at(-1).error).toContain("already under way");
});

test("a zap as the admin shows its event and asks, even under the cap, and their signer signs it", async () => {
  const t = walletWorld();
  const bunker = testBunker(t.w.network.add("wss://signer.example"));
  await bunker.start({ upstream: t.w.admin.signer });
  await t.start({ dailySats: 100, settings: { admin: { bunker: bunker.link } } });
  await t.fund(32);
  await t.givesAddress(t.bob, "bob");
  const { approval } = await t.call("nostr_zap", { recipient: t.bob.pubkey, amount: 21, as: "admin" });
  expect(t.lnurl.asked).toEqual([]);
  await t.w.settle(t.w.agent.approve(approval.code));
  const [{ request }] = t.lnurl.asked;
  expect(request).toMatchObject({
    ...JSON.parse(/^│ (\{"kind".*)$/m.exec(approval.question)[1]),
    pubkey: t.w.admin.pubkey,
  });
  expect(t.mint.paid).toEqual(invoicesOf(t));
});

test("a zap that needs change made first pays once, with the exact balance, after a crash at any step", async () => {
  for (let at = 0, died = true; died; at++) {
    const t = walletWorld();
    await t.fund(32);
    await t.givesAddress(t.bob, "bob");
    const life = await mortal(t);
    life.left = at;
    const input = { recipient: t.bob.pubkey, amount: 4 };
    t.w.agent.call("nostr_zap", input).catch(() => {});
    await t.w.clock.advance(500);
    died = life.left < 0;
    life.left = Math.min(life.left, 0);
    await t.w.stop();
    await t.start();
    await t.w.clock.advance(6000);
    const sats = await t.sats();
    // The mint's fee for the change is 1. The zap then costs 4, with 1 for the mint and 1 for the route.
    expect(t.mint.paid.length === 1 ? [25] : died ? [31, 32] : [], `after ${at} steps`).toContain(sats);
    expect([await t.onRelay(), t.mint.owed], `after ${at} steps`).toEqual([sats, sats]);
    await t.w.stop();
  }
}, 180_000);
