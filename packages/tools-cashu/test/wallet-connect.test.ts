import { expect, test } from "vitest";
import { refusal, walletService } from "./wallet-service.ts";
import { walletWorld } from "./world.ts";

async function connected({ cipher = "nip44", ...options } = {}) {
  const t = walletWorld();
  const service = await walletService(t.w, { cipher });
  const start = () => t.start({ nwc: service.link, ...options });
  await start();
  return { ...t, service, start, methods: () => service.requests.map(({ method }) => method) };
}

test.each(["nip04", "nip44"])("pays, receives and shows its balance over %s, with no mint", async (cipher) => {
  const t = await connected({ cipher, overrides: {} });
  const { service, w } = t;
  await w.settle(w.agent.configure({ wallet: { nwc: ` "${service.link}"\n` } }));
  await t.givesAddress(t.bob, "bob");
  const question = await t.modelCalls("nostr_zap", { recipient: t.bob.pubkey, amount: 21 });
  expect(question).toMatch(/costs 21 sats and fees.*no limit on those fees/s);
  await w.say("yes");
  expect([service.paid, w.results()]).toMatchObject([[t.lnurl.asked[0].invoice], [{ state: "done", fee: 2 }]]);
  expect((await t.call("lightning_pay", { to: service.paid[0] })).error).toContain("already paid");

  const { quote, invoice } = await t.call("lightning_receive", { amount: 7 });
  expect((await t.call("mint_check", { quote })).invoices).toMatchObject([{ state: "unpaid" }]);
  service.mark(invoice, "settled");
  expect((await t.call("mint_check", { quote })).invoices).toMatchObject([{ state: "done" }]);
  expect(await t.call("balance")).toMatchObject({ admins_wallet: { sats: 979 } });
  expect((await w.ask("/wallet")).text).toContain("payments come from the wallet in wallet.nwc");

  expect(new Set(service.requests.map(({ pubkey }) => pubkey))).toEqual(new Set([service.client]));
  for (const link of [service.link, service.link.replace(/.{60}/g, "$&\n")])
    expect(await w.say(`Use ${link}`)).toEqual([expect.stringContaining("I did not read it")]);
  const quotes = (await w.storage.list("")).filter(([key]) => key.includes("quote/"));
  expect(JSON.stringify(quotes)).toMatch(/^(?!.*secret=).*walletconnect:/);
  expect(JSON.stringify([t.said, w.model.requests, w.relay.find()])).not.toContain(service.secret);
});

test("it shares the daily cap with ecash", async () => {
  const t = await connected({ dailySats: 10 });
  await t.fund(16);
  expect(await t.tip(4)).toBe("Finished.");
  expect(await t.modelCalls("lightning_pay", { to: t.invoice(5) })).toBe("Finished.");
  expect(await t.modelCalls("lightning_pay", { to: t.invoice(1) })).toContain("over what I may spend");
  expect(t.service.paid).toHaveLength(1);
});

test.each([
  ["its answer is lost", (usual) => void usual(), "done", 1],
  ["it reports a timeout although it has paid", (usual) => usual() && refusal("INTERNAL"), "done", 1],
  ["it fails", () => refusal("PAYMENT_FAILED"), "failed", 0],
  ["it is over its quota", () => refusal("QUOTA_EXCEEDED"), "failed", 0],
])("a payment is asked for once if %s", async (_, onPay, state, payments) => {
  const t = await connected();
  t.service.handle = (method, usual) => (method === "pay_invoice" ? onPay(usual) : usual());
  expect(await t.call("lightning_pay", { to: t.invoice(5) })).toMatchObject({ state });
  await t.w.clock.advance(120_000);
  expect([t.methods().filter((name) => name === "pay_invoice").length, t.service.paid.length]).toEqual([1, payments]);
});

test.each([true, false])(
  "silence is no failure, and is looked up after a restart (it had paid: %s)",
  async (hadPaid) => {
    const t = await connected();
    const to = t.invoice(5);
    t.service.handle = (method, usual) => void (hadPaid && method === "pay_invoice" && usual());
    expect(await t.call("lightning_pay", { to })).toMatchObject({ success: true, state: "pending" });
    expect((await t.call("lightning_pay", { to })).error).toContain("already under way");
    expect((await t.call("balance")).unfinished).toMatchObject([
      { amount: 5, why: expect.stringContaining("no answer") },
    ]);
    await t.w.stop();
    t.service.handle = (_, usual) => usual();
    t.service.requests.length = 0;
    await t.start();
    await t.w.clock.advance(120_000);
    expect(t.methods()).toEqual(hadPaid ? ["lookup_invoice"] : ["lookup_invoice", "pay_invoice"]);
    expect([t.service.paid, (await t.call("balance")).unfinished]).toEqual([[to], undefined]);
  },
);

test("a payment that timed out is not called failed because the wallet cannot look it up", async () => {
  const t = await connected({ dailySats: 100 });
  const answers = [refusal("PAYMENT_FAILED", "Timed out"), refusal("INTERNAL", "Invoice is already paid")];
  t.service.handle = (method) => (method === "pay_invoice" ? answers.shift() : refusal("NOT_FOUND"));
  const input = { to: "bob@pay.example", amount: 5 };
  expect(await t.call("lightning_pay", input)).toMatchObject({ state: "pending" });
  await t.w.clock.advance(40 * 60_000);
  expect(await t.modelCalls("lightning_pay", input)).toContain("would be a second one");
});

test("a wallet whose relay is down is asked nothing, and nothing stays open", async () => {
  const t = await connected();
  t.service.relay.faults.down = true;
  const to = t.invoice(5);
  expect(await t.call("lightning_pay", { to })).toMatchObject({
    success: false,
    error: expect.stringContaining("relay"),
  });
  t.service.relay.faults.down = false;
  expect(await t.call("lightning_pay", { to })).toMatchObject({ state: "done" });
});

test.each([
  ["does not know it", refusal("INTERNAL", "Payment not found")],
  ["dates it as settled, with no proof", { result: { settled_at: 1, preimage: "00".repeat(32) } }],
  ["may not be asked", refusal("RESTRICTED")],
])("a payment that failed is not taken for paid or open if the wallet's look-up %s", async (_, answer) => {
  const t = await connected();
  t.service.handle = (method) => (method === "pay_invoice" ? refusal("PAYMENT_FAILED", "No route") : answer);
  expect(await t.call("lightning_pay", { to: t.invoice(5) })).toMatchObject({ state: "failed", said: "No route" });
});
