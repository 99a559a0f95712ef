import { relayPool } from "@didactyl/agent";
import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { walletWorld } from "./world.ts";

const send = (t, amount) => t.call("send_token", { recipient: t.bob.pubkey, amount });

test("counts 300 token events behind a relay that returns 100 at a time", async () => {
  const t = walletWorld();
  t.w.relay.faults.cap = 100;
  for (let n = 0; n < 300; n++) {
    await t.plant(7375, { mint: t.mint.url, proofs: [t.mint.issue(1)] }, t.w.now() - Math.floor(n / 7));
  }
  await t.start();
  expect(await t.sats()).toBe(300);
  expect(await send(t, 108)).toMatchObject({ state: "done", fee: 12 });
  expect([await t.sats(), await t.onRelay()]).toEqual([180, 180]);
});

test("honours del, counts a proof once, asks the mint, and leaves other units alone", async () => {
  const t = await walletWorld().start();
  const { mint } = t;
  const [twice, spent, dropped] = [mint.issue(8), mint.issue(4), mint.issue(2)];
  mint.burn([spent]);
  const old = await t.plant(7375, { mint: mint.url, proofs: [dropped] });
  await t.plant(7375, { mint: mint.url, proofs: [twice, spent], del: [old.id] });
  await t.plant(7375, { mint: `${mint.url}/`, proofs: [{ ...twice, amount: "8" }] });
  const dollars = await t.plant(7375, { mint: mint.url, unit: "usd", proofs: [mint.issue(16)] });
  await t.plant(7375, { mint: "https://other.example", proofs: [mint.issue(32)] });
  expect(await t.call("balance")).toMatchObject({ sats: 8, incomplete: expect.stringContaining("32 sats") });
  await send(t, 1);
  expect(await t.sats()).toBe(6);
  expect(t.w.relay.find({ ids: [dollars.id] })).toHaveLength(1);
  expect(t.fetched.filter((url) => !url.startsWith(mint.url))).toEqual([]);
});

test("an empty home gets the balance, the history and the nutzap key back", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  const lock = await t.enableNutzaps();
  await send(t, 3);
  await t.w.stop();
  await t.nutzap([t.mint.issue(4, lock)]);
  await t.start({ storage: memoryStorage() });
  await t.w.clock.advance(2000);
  expect(await t.sats()).toBe(15);
  expect((await t.call("history")).entries).toHaveLength(2);
});

test("a wallet on a relay that is met late keeps its key, and what is locked to either key is collected", async () => {
  const t = await walletWorld().start();
  const { w } = t;
  const oldLock = await t.enableNutzaps();
  await w.stop();
  await w.clock.advance(10_000);
  const other = w.network.add();
  const transport = relayPool([other.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  await t.start({ storage: memoryStorage(), transport });
  await t.call("nutzap", { action: "enable" });
  const keysOn = async (relay) =>
    (await t.opened(relay.find({ kinds: [17375] })[0])).filter(([name]) => name === "privkey");
  const both = [...(await keysOn(other)), ...(await keysOn(w.relay))];
  await w.settle(w.agent.command(`/relays add ${w.relay.url}`));
  await w.clock.advance(10_000);
  expect([await keysOn(w.relay), await keysOn(other)]).toEqual([both, both]);
  const newLock = await t.enableNutzaps();
  expect(newLock).not.toBe(oldLock);
  for (const lock of [oldLock, newLock]) await t.nutzap([t.mint.issue(8, lock)]);
  await t.call("nutzap", { action: "redeem" });
  expect(await t.sats()).toBe(14);
});

test("two wallets by other programs keep both keys, although they name the same mint", async () => {
  const t = walletWorld();
  const { w } = t;
  const wallet = (digit) => [
    ["privkey", digit.repeat(64)],
    ["mint", t.mint.url],
  ];
  const other = w.network.add();
  other.put(await t.plant(17375, wallet("1"), w.now() - 100));
  await t.plant(17375, wallet("2"));
  await t.start();
  await t.enableNutzaps();
  await w.settle(w.agent.command(`/relays add ${other.url}`));
  await w.clock.advance(10_000);
  expect(await t.opened(other.find({ kinds: [17375] })[0])).toEqual([...wallet("2"), wallet("1")[0]]);
});

test("a silent relay is named, never reads as zero, and never gets the wallet replaced", async () => {
  const t = walletWorld();
  const { w } = t;
  await t.fund(8);
  const wallet = await t.plant(17375, [
    ["privkey", "11".repeat(32)],
    ["mint", t.mint.url],
  ]);
  const empty = w.network.add();
  w.relay.faults.silent = true;
  await t.start({ transport: relayPool([w.relay.url, empty.url], { WebSocket: w.network.WebSocket, clock: w.clock }) });
  expect((await t.call("balance")).error).toMatch(/not known.*relay1.*did not answer/);
  expect((await t.call("mint_quote", { amount: 1 })).error).toContain("has not answered");
  expect((await t.call("nutzap", { action: "enable" })).error).toContain("has not answered");
  expect([...empty.find({ kinds: [17375, 10019] }), ...w.relay.find({ kinds: [17375] })]).toEqual([wallet]);
});

test("a wallet event that cannot be read is left as it is", async () => {
  const t = await walletWorld().start();
  const wallet = await t.plant(17375, { future: true });
  expect((await t.call("mint_quote", { amount: 1 })).error).toContain("cannot be read");
  expect(t.w.relay.find({ kinds: [17375] })).toEqual([wallet]);
});

test("old token events are deleted only once a relay has the new ones", async () => {
  const t = walletWorld();
  const { w } = t;
  const pool = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  const refusal = { answered: [], failed: [{ relay: w.relay.url, reason: "blocked", temporary: false }] };
  let isRefusing = true;
  const publish = async (event, options) =>
    isRefusing && event.kind === 7375 ? refusal : pool.publish(event, options);
  await t.fund(16);
  await t.start({ transport: { ...pool, publish } });
  expect((await send(t, 3)).note).toContain("No relay has taken the wallet's new state");
  await send(t, 1);
  await w.clock.advance(31_000);
  expect([w.relay.find({ kinds: [5] }), await t.sats()]).toEqual([[], 10]);
  isRefusing = false;
  await w.clock.advance(31_000);
  expect(await t.onRelay()).toBe(10);
});

test("a relay that lost the token events gets them back", async () => {
  const t = await walletWorld().start();
  await t.fund(16);
  await send(t, 3);
  t.w.relay.wipe();
  expect([await t.sats(), await t.onRelay()]).toEqual([12, 12]);
});
