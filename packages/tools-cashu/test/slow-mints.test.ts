import { hashToCurve } from "@cashu/cashu-ts";
import { expect, test } from "vitest";
import { sum } from "./mint.ts";
import { walletWorld } from "./world.ts";

const MINUTE_MS = 60_000;

/** The first request to `path` is held up on its way, and the mint has a passing fault for later ones. */
function holdUp(t, path) {
  let first = null;
  t.fetch = async (url, init) => {
    if (!url.endsWith(`/v1/${path}`)) return t.mint.fetch(url, init);
    if (first) return Response.json({ code: 0, detail: "database is locked" }, { status: 400 });
    first = () => t.mint.fetch(url, init);
    return new Response("", { status: 504 });
  };
  return () => first();
}

test.each([
  ["swap", 12, (t) => t.call("send_token", { recipient: t.bob.pubkey, amount: 3 })],
  ["melt/bolt11", 11, (t) => t.call("melt", { invoice: t.invoice(3) })],
])("a %s that reaches the mint after its repeat was refused loses nothing", async (path, sats, pay) => {
  const t = await walletWorld().start();
  await t.fund(16);
  const arrive = holdUp(t, path);
  expect(await pay(t)).toMatchObject({ state: "pending" });
  await t.w.clock.advance(2 * MINUTE_MS);
  await arrive();
  await t.w.clock.advance(MINUTE_MS);
  expect([await t.sats(), t.bobGot().length + t.mint.paid.length]).toEqual([sats, 1]);
});

test("a request that never arrives, and whose repeats are refused, frees its ecash in the end", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  holdUp(t, "swap");
  await t.call("send_token", { recipient: t.bob.pubkey, amount: 3 });
  await t.w.clock.advance(11 * MINUTE_MS);
  expect([await t.sats(), t.bobGot()]).toEqual([16, []]);
});

/** The mint calls the invoice paid and shows no change. */
function withholdChange(t) {
  t.fetch = async (url, init) => {
    if (url.endsWith("restore")) return Response.json({ outputs: [], signatures: [] });
    return Response.json({ ...(await (await t.mint.fetch(url, init)).json()), change: undefined });
  };
}

test("change that comes late is collected, however long the payment took", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  t.mint.lightning = "hangs";
  await t.call("melt", { invoice: t.invoice(4) });
  await t.w.clock.advance(61 * MINUTE_MS);
  t.mint.land(true);
  withholdChange(t);
  await t.w.clock.advance(MINUTE_MS);
  t.fetch = t.mint.fetch;
  expect(await t.sats()).toBe(10);
});

test("a mint that keeps the change is named", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  withholdChange(t);
  await t.call("melt", { invoice: t.invoice(4) });
  await t.w.clock.advance(61 * MINUTE_MS);
  expect(t.w.warnings).toContainEqual({ code: "wallet", message: expect.stringContaining("kept 8 sats") });
});

test("a payment that ended after its call is not repeated without asking, even under the cap", async () => {
  const t = await walletWorld().start({ dailySats: 100 });
  await t.fund(32);
  t.fetch = (url, init) => t.mint.fetch(url, init).then((answer) => (url.endsWith("swap") ? new Response() : answer));
  await t.tip(3);
  t.fetch = t.mint.fetch;
  await t.w.clock.advance(MINUTE_MS);
  expect(await t.tip(3)).toContain("would be a second one");
  expect(t.bobGot().map(sum)).toEqual([3]);
  await t.w.say("yes");
  expect(await t.tip(3)).toBe("Finished.");
  expect(t.bobGot().map(sum)).toEqual([3, 3, 3]);
});

test("ecash of an expired keyset does not hold up payments", async () => {
  const t = await walletWorld().start();
  t.mint.rotate(100, t.w.now() + 1);
  await t.fund(4);
  t.mint.rotate();
  await t.fund(16);
  await t.w.clock.advance(2000);
  expect(await t.call("send_token", { recipient: t.bob.pubkey, amount: 3 })).toMatchObject({ state: "done" });
});

test("nutzaps that always fail do not keep an older good one out", async () => {
  const t = await walletWorld().start();
  const lock = await t.enableNutzaps();
  await t.w.clock.advance(2000);
  await t.nutzap([t.mint.issue(8, lock)]);
  await t.w.clock.advance(1000);
  const stuck = t.mint.issue(4, lock);
  const Y = hashToCurve(Buffer.from(stuck.secret)).toHex(true);
  t.fetch = async (url, init) => (init.body?.includes(Y) ? new Response("", { status: 500 }) : t.mint.fetch(url, init));
  for (let n = 0; n < 25; n++) await t.nutzap([stuck], t.mint.url, `${n}`);
  await t.call("nutzap", { action: "redeem" });
  expect(await t.sats()).toBe(0);
  await t.call("nutzap", { action: "redeem" });
  expect(await t.sats()).toBe(7);
});
