import { expect, it } from "vitest";
import { connect, Keys } from "../../apps/daemon/test/outside-client.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { invoiceFor } from "../../packages/tools-cashu/test/lightning.ts";
import { interrupter } from "../lib/interrupter.ts";
import { startNutshell } from "../peers/nutshell.ts";
import { daemonWith, forTest, now, until } from "./money.ts";

async function setUp(settings = {}) {
  const mint = forTest(await startNutshell(settings));
  const [proxy, relay] = [forTest(await interrupter(mint.url)), await serveOutsideRelay()];
  const config = { relays: [relay.url], wallet: { mints: [proxy.url] } };
  return { mint, proxy, relay, config, agent: await daemonWith(config) };
}

it("tops up, pays, sends, nutzaps and receives, and a new home has what the mint's books say", async () => {
  const { mint, relay, config, agent } = await setUp();
  const friendKeys = Keys.generate();
  const [friend, other] = [await connect(friendKeys, relay.url), await daemonWith(config)];
  await agent.topUp(1024);
  const bill = invoiceFor(100, now());
  expect(await agent.call("lightning_pay", { to: bill })).toMatchObject({ state: "done", amount: 100 });
  expect((await agent.call("lightning_pay", { to: bill })).error).toContain("already paid");

  await agent.call("cashu_wallet_send_token", { recipient: friendKeys.publicKey.toHex(), amount: 40 });
  const [{ text: token }] = await friend.nip04.inbox();
  expect(await other.ask(token)).toBe("I took 39 sats into my wallet.");
  expect(await agent.ask(token)).toBe("That token was already spent.");

  await other.call("cashu_wallet_nutzap", { action: "enable" });
  await agent.call("cashu_wallet_nutzap", { recipient: other.keys.publicKey.toHex(), amount: 21 });
  await other.call("cashu_wallet_nutzap", { action: "redeem" });
  expect(await other.sats()).toBe(59);

  await agent.stop();
  const restored = await daemonWith(config, agent.keys);
  expect(await mint.books()).toEqual({ owed: (await restored.sats()) + 59, paid: [100] });
});

it("freezes little of 8,192 sats for a payment that hangs, and says why", async () => {
  const { agent } = await setUp({ FAKEWALLET_PAY_INVOICE_STATE: "PENDING", FAKEWALLET_PAYMENT_STATE: "PENDING" });
  await agent.topUp(8192);
  expect(await agent.call("lightning_pay", { to: invoiceFor(10, now()) })).toMatchObject({ state: "pending" });
  const unfinished = [{ amount: 10, holds: 16, why: "The Lightning payment is on its way." }];
  expect(await agent.call("cashu_wallet_balance")).toMatchObject({ sats: 8175, unfinished });
});

it("gives the mint's own reason for a refusal, and loses only the fee for change to a failed payment", async () => {
  const failing = { FAKEWALLET_PAY_INVOICE_STATE: "FAILED", FAKEWALLET_PAYMENT_STATE: "FAILED" };
  const { mint, agent } = await setUp({ ...failing, MINT_MAX_MINT_BOLT11_SAT: "100" });
  const refused = await agent.call("cashu_wallet_mint_quote", { amount: 500 });
  expect(refused).toMatchObject({ success: false, said: expect.stringMatching(/maximum mint amount is 100/i) });
  await agent.topUp(64);
  expect(await agent.call("lightning_pay", { to: invoiceFor(10, now()) })).toMatchObject({ state: "failed" });
  expect([await agent.sats(), await mint.books()]).toEqual([63, { owed: 63, paid: [] }]);
});

it("keeps the books and pays nothing twice, after a SIGKILL at each step of each operation", async () => {
  const { mint, proxy, relay, agent } = await setUp();
  const friendKeys = Keys.generate();
  const friend = await connect(friendKeys, relay.url);
  const taken = new Set();
  const send = () => agent.call("cashu_wallet_send_token", { recipient: friendKeys.publicKey.toHex(), amount: 9 });
  const untaken = async () => (await friend.nip04.inbox()).map(({ text }) => text).filter((each) => !taken.has(each));
  await agent.topUp(4096);

  /** Gives how many steps it could be killed at. */
  async function killAtEachStep(prepare, operation, check) {
    for (let step = 0; ; step++) {
      const prepared = await prepare?.(step);
      let killed: Promise<unknown> | undefined;
      proxy.at(step, () => (killed = agent.stop("SIGKILL")));
      await operation(prepared).catch(() => {});
      if (!proxy.hasStruck()) return step;
      await killed;
      await agent.start();
      await check?.(prepared);
      await until(async () =>
        expect((await mint.books()).owed).toBe((await agent.sats()) + 9 * (await untaken()).length),
      );
    }
  }

  // Each payment is of another amount, and so large that change must be made first.
  const pay = ({ bill }) => agent.call("lightning_pay", { to: bill });
  const payments = await killAtEachStep(
    async (step) => {
      await agent.topUp(2 ** (13 + step));
      return { sats: (await agent.sats()) - 2 ** (13 + step) + 100, bill: undefined };
    },
    (payment) => pay(Object.assign(payment, { bill: invoiceFor(payment.sats, now()) })),
    async (payment) => {
      await agent.sats();
      await pay(payment);
      expect((await mint.books()).paid.filter((sats) => sats === payment.sats)).toHaveLength(1);
    },
  );
  const sendings = await killAtEachStep(undefined, send);
  expect(await untaken()).toHaveLength(sendings + 1);
  const receipts = await killAtEachStep(
    async () => (await untaken()).find((token) => taken.add(token)),
    (token) => agent.ask(token),
  );
  // A top-up that the last kill left open would otherwise be finished among the steps of the next.
  const finishOpen = () => agent.call("cashu_wallet_mint_check", {});
  const topUps = await killAtEachStep(finishOpen, async () => {
    const { quote } = await agent.call("cashu_wallet_mint_quote", { amount: 5 });
    await agent.call("cashu_wallet_mint_check", { quote });
  });
  expect({ payments, sendings, receipts, topUps }).toEqual({ payments: 6, sendings: 2, receipts: 2, topUps: 4 });
});
