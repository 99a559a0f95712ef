import { expect, it } from "vitest";
import { connect, draft, Filter, Keys, Kind } from "../../apps/daemon/test/outside-client.ts";
import { relayInterrupter } from "../lib/relay-interrupter.ts";
import { startLnbits } from "../peers/lnbits.ts";
import { startNostrRsRelay } from "../peers/nostr-rs-relay.ts";
import { startNutshell } from "../peers/nutshell.ts";
import { api, daemonWith, forTest, until } from "./money.ts";

/** The owner has a wallet of 1,000 sats with a wallet-connect link, and Bob one with a Lightning address and a note. */
async function setUp() {
  const relay = forTest(await startNostrRsRelay()).url.replace("http", "ws");
  const { url } = forTest(await startLnbits());
  const password = "a password for tests";
  const user = { username: "owner", password, password_repeat: password };
  const { access_token } = await api("PUT", `${url}/api/v1/auth/first_install`, user);
  const asUser = (method, path, body) => api(method, url + path, body, { authorization: `Bearer ${access_token}` });
  const using = (wallet) => (method, path, body) => api(method, url + path, body, { "x-api-key": wallet.adminkey });
  const [owner, bobs] = [
    await asUser("POST", "/api/v1/wallet", { name: "a" }),
    await asUser("POST", "/api/v1/wallet", { name: "b" }),
  ];
  await asUser("PUT", "/users/api/v1/balance", { id: owner.id, amount: 1000 });
  for (const name of ["lnurlp", "nwcprovider"]) await asUser("PUT", `/api/v1/extension/${name}/enable`);

  await asUser("POST", "/nwcprovider/api/v1/config", { relay });
  // It reads its relay only when it starts.
  for (const change of ["deactivate", "activate"]) await asUser("PUT", `/api/v1/extension/nwcprovider/${change}`);
  const client = Keys.generate();
  const permissions = ["pay", "invoice", "lookup", "balance"];
  const grant = { permissions, description: "Didactyl", expires_at: 0, budgets: [] };
  await using(owner)("PUT", `/nwcprovider/api/v1/nwc/${client.publicKey.toHex()}`, grant);
  const link = await using(owner)("GET", `/nwcprovider/api/v1/pairing/${client.secretKey.toHex()}`);

  await using(bobs)("POST", "/lnurlp/api/v1/links", {
    description: "Bob",
    min: 2,
    max: 5000,
    username: "bob",
    zaps: true,
  });
  const address = `bob@${new URL(url).host}`;
  const bobKeys = Keys.generate();
  const bob = await connect(bobKeys, relay);
  await bob.client.sendEventBuilder(draft(0, JSON.stringify({ name: "Bob", lud16: address }), []));
  const note = (await bob.client.sendEventBuilder(draft(1, "Good morning", []))).id.toHex();
  await until(async () => expect(await bob.find(new Filter().kind(new Kind(13194)))).toHaveLength(1));

  const balances = () =>
    Promise.all([owner, bobs].map(async (wallet) => (await using(wallet)("GET", "/api/v1/wallet")).balance / 1000));
  const config = { relays: [relay], http: { port: 0, allow_private: [url] }, admin: bobKeys.publicKey.toHex() };
  return { link, address, note, config, balances, bob, asBob: using(bobs) };
}

it("zaps through wallet connect, and the receipt passes the agent's own check", async () => {
  const { link, note, config, balances } = await setUp();
  const agent = await daemonWith({ ...config, wallet: { nwc: link } });
  const zap = { event_id: note, amount: 21, comment: "Grüße & thanks + more" };
  expect(await agent.call("nostr_zap", zap)).toMatchObject({ state: "done", amount: 21 });
  expect(await balances()).toEqual([979, 21]);
  // Bob is the admin, so his zaps are checked.
  await until(async () =>
    expect(JSON.stringify(await agent.call("nostr_notifications"))).toMatch(/21 sats.*Grüße & thanks \+ more/),
  );
  expect(agent.log()).not.toContain(new URL(link).searchParams.get("secret"));
});

it("pays an address, is refused in the wallet's own words, and is paid", async () => {
  const { link, address, config, balances, asBob } = await setUp();
  const agent = await daemonWith({ ...config, wallet: { nwc: link } });
  expect(await agent.call("lightning_pay", { to: address, amount: 100 })).toMatchObject({ state: "done" });
  expect((await agent.call("lightning_pay", { to: address, amount: 1 })).error).toContain("from 2 to 5000 sats");
  const refused = { state: "failed", said: expect.stringMatching(/insufficient/i) };
  expect(await agent.call("lightning_pay", { to: address, amount: 2000 })).toMatchObject(refused);

  const { invoice, quote } = await agent.call("lightning_receive", { amount: 30 });
  expect((await agent.call("cashu_wallet_mint_check", { quote })).invoices).toMatchObject([{ state: "unpaid" }]);
  await asBob("POST", "/api/v1/payments", { out: true, bolt11: invoice });
  expect((await agent.call("cashu_wallet_mint_check", { quote })).invoices).toMatchObject([{ state: "done" }]);
  expect([(await agent.call("cashu_wallet_balance")).admins_wallet, await balances()]).toEqual([
    { sats: 930 },
    [930, 70],
  ]);
});

it("zaps once after a SIGKILL before the wallet hears of it, and after one before its answer", async () => {
  const { link, note, config, balances } = await setUp();
  const proxy = forTest(await relayInterrupter(new URL(link).searchParams.get("relay")));
  const agent = await daemonWith({ ...config, wallet: { nwc: link.replace(/relay=[^&]+/, `relay=${proxy.url}`) } });
  for (const [zaps, kind] of [23194, 23195].entries()) {
    const killed = proxy.next(kind).then(() => agent.stop("SIGKILL"));
    agent.call("nostr_zap", { event_id: note, amount: 10 }).catch(() => {});
    await killed;
    await agent.start();
    await agent.sats();
    expect(await balances()).toEqual([990 - 10 * zaps, 10 + 10 * zaps]);
  }
});

it("zaps with ecash: Nutshell takes the invoice that LNbits made", async () => {
  const { note, config } = await setUp();
  const mint = forTest(await startNutshell());
  const agent = await daemonWith({ ...config, wallet: { mints: [mint.url] } });
  await agent.topUp(128);
  expect(await agent.call("nostr_zap", { event_id: note, amount: 21 })).toMatchObject({ state: "done" });
  expect(await mint.books()).toEqual({ owed: await agent.sats(), paid: [21] });
});
