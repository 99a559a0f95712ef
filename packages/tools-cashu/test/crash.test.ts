// Kills the agent at each storage write, mint request, lost answer and publish of an operation, one at a time.
import { expect, test } from "vitest";
import { sum } from "./mint.ts";
import { mortal } from "./mortal.ts";
import { toolNamed, walletWorld } from "./world.ts";

/** The wallet starts with 9 sats. `sats` is its balance once the operation is done, and `out` what the payee has. */
const OPERATIONS = {
  "top-up": {
    sats: 13,
    async prepare(t) {
      t.mint.receive((await t.call("mint_quote", { amount: 4 })).invoice);
      return ["mint_check", {}];
    },
  },
  melt: { sats: 3, out: 4, prepare: (t) => ["melt", { invoice: t.invoice(4) }] },
  "failed melt": {
    sats: 9,
    prepare(t) {
      t.mint.lightning = "fails";
      return ["melt", { invoice: t.invoice(4) }];
    },
  },
  "send token": { sats: 6, out: 2, prepare: (t) => ["send_token", { recipient: t.bob.pubkey, amount: 2 }] },
  "receive token": {
    sats: 13,
    prepare: (t) => ["receive_token", { token: t.mint.token([t.mint.issue(4), t.mint.issue(1)]) }],
  },
  "send nutzap": {
    sats: 6,
    out: 2,
    async prepare(t) {
      await t.bobTakesNutzaps();
      return ["nutzap", { recipient: t.bob.pubkey, amount: 2 }];
    },
  },
  "redeem nutzap": {
    sats: 10,
    async prepare(t) {
      await t.nutzap([t.mint.issue(2, await t.enableNutzaps())]);
      return ["nutzap", { action: "redeem" }];
    },
  },
};

/** Runs the call until the agent dies, and starts it again. Gives the steps taken, and whether it died. */
async function crash(t, prepare, at, isResumed) {
  const { w } = t;
  const life = await mortal(t);
  const [tool, input] = await prepare(t);
  // A call that is not resumed leaves nothing behind before its operation is written, so those steps are all alike.
  Object.assign(life, { left: at, steps: [], isSpared: !isResumed });
  w.agent.call(toolNamed(tool), input).catch(() => {});
  await w.clock.advance(500);
  const died = life.left < 0;
  life.left = Math.min(life.left, 0);
  await w.stop();
  const runs = await w.storage.list("run/");
  if (!isResumed) await w.storage.write(Object.fromEntries(runs.map(([key]) => [key, undefined])));
  const begun = (await w.storage.list("pack/cashu1/")).some(([key]) => /\/(operation|result)\//.test(key));
  await t.start();
  await w.clock.advance(6000);
  return { died, begun, steps: life.steps, wasRunning: runs.length > 0, again: () => t.call(tool, input) };
}

const CASES = [
  ...Object.keys(OPERATIONS).map((name) => [name, "is resumed"]),
  ...["top-up", "melt", "send token", "receive token"].map((name) => [name, "is never resumed"]),
];

test.each(CASES)(
  "%s ends with the exact balance after a crash at any step, if the call %s",
  async (name, mode) => {
    const { prepare, sats, out } = OPERATIONS[name];
    let interrupted = 0;
    for (let at = 0; ; at++) {
      const t = walletWorld();
      await t.fund(8, 1);
      const { died, begun, steps, wasRunning, again } = await crash(t, prepare, at, mode === "is resumed");
      const payments = () => [...t.bobGot().map(sum), ...t.mint.paid.map(() => 4)];
      // Before its operation is written down, a call may come to nothing. Then it must have cost nothing.
      if (!begun && (await t.onRelay()) === 9 && payments().length === 0) await again();
      await t.w.clock.advance(0);
      const where = `after ${at} steps`;
      expect(payments(), where).toEqual(out ? [out] : []);
      expect(await t.onRelay(), where).toBe(sats);
      expect(await t.call("balance"), where).toEqual({ success: true, sats, mints: [{ mint: t.mint.url, sats }] });
      expect(t.mint.owed, where).toBe(sats + sum(t.bobGot().flat()));
      expect(t.w.relay.find({ kinds: [7376] }), where).toHaveLength(sats === 9 ? 0 : 1);
      await t.w.stop();
      if (begun && wasRunning) interrupted++;
      if (died) continue;
      expect(steps).toEqual(expect.arrayContaining(["write", "request", "response"]));
      expect(interrupted).toBeGreaterThan(2);
      break;
    }
  },
  180_000,
);

test("a crash at any step of making an invoice leaves one wallet, and an invoice that was shown is collected", async () => {
  for (let at = 0, died = true; died; at++) {
    const t = walletWorld();
    const crashed = await crash(t, () => ["mint_quote", { amount: 4 }], at, true);
    died = crashed.died;
    const [row] = await t.w.storage.list("pack/cashu1/invoice/");
    t.mint.receive(row ? JSON.parse(row[1]).invoice : (await crashed.again()).invoice);
    expect((await t.call("mint_check")).invoices).toMatchObject([{ state: "done" }]);
    expect(await t.onRelay()).toBe(4);
    expect(t.w.relay.find({ kinds: [17375] })).toHaveLength(1);
    await t.w.stop();
  }
}, 180_000);
