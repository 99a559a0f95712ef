import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import "../../agent/src/credit/open.ts";
import "../../agent/src/models/references.ts";
import "../../core/src/models/client.ts";
import { mortal } from "./mortal.ts";
import { testRoutstr } from "./routstr.ts";
import { walletService } from "./wallet-service.ts";
import { walletWorld } from "./world.ts";

/** An agent that pays a provider, at a mint that takes no fee unless `feePpk` says so. */
function paying({ feePpk = 0, pay = { float_sats: 20, daily_sats: 100 } } = {}) {
  const t = walletWorld({ feePpk, dleq: true });
  const [provider, other] = ["routstr", "other"].map((name) =>
    testRoutstr({ url: `https://${name}.example`, mint: t.mint }),
  );
  const usual = (url, init) => [provider, other, t.mint].find((each) => url.startsWith(each.url)).fetch(url, init);
  t.fetch = usual;
  const options = {
    model: undefined,
    modelFetch: (url, init) => t.fetch(url, init),
    overrides: { timezone: "UTC" },
    settings: { llm: { base_url: provider.url, model: "small", pay }, wallet: { mints: [t.mint.url] } },
  };
  const start = (more = {}) => t.start({ ...options, ...more });
  const ask = async (text) => (await t.w.ask(text)).text;
  return { t, w: t.w, mint: t.mint, provider, other, usual, options, start, ask };
}

test("with no credit it answers with an invoice, and a pasted token, which no model sees, lets it think", async () => {
  const { t, w, provider, start } = paying();
  await start();
  const messages = [];
  w.agent.on("message", (message) => messages.push(message));
  const [first] = await w.say("Hello");
  expect(first).toMatch(/no credit.*mint\.example.*nutzap.*100 sats:\n\nlnbc\w+$/s);
  expect(await w.say("Hello?")).toEqual([first]);

  const token = provider.tokenOf(50);
  expect(await w.say(`Here:\n${token.replace(/.{76}/g, "$&\n")}\nThanks`)).toEqual(["I took 50 sats into my wallet."]);
  expect(await w.say(`cashu:${token}`)).toEqual(["That token was already spent."]);
  expect(provider.prompts).toEqual([]);
  expect(await w.say("Hello")).toEqual(["Thought."]);
  expect([provider.deposits, await t.sats()]).toEqual([[20], 30]);
  expect((await w.say("/usage"))[0]).toContain("20 sats for thinking, 0 sats in payments");
  expect((await w.say("/wallet"))[0]).toMatch(/Ecash: 30 sats\nCredit at routstr.example: 18 sats\n.*20 of 100/);

  const rows = await w.storage.list("");
  expect(JSON.stringify([t.said, messages, provider.prompts, w.agent.history(), rows])).not.toMatch(/cashuB\w{20}/);
  expect(JSON.stringify([t.said, provider.prompts, w.relay.find()])).not.toContain(w.agent.settings().llm.api_key);
});

test.each(["an invoice", "a nutzap"])("%s that has just been paid is collected for the next message", async (way) => {
  const { t, w, mint, start, ask } = paying();
  await start();
  const invoice = (await ask("Hello")).split("\n").at(-1);
  const [{ tags }] = w.relay.find({ kinds: [10019] });
  if (way === "an invoice") mint.receive(invoice);
  else await t.nutzap([mint.issue(32, `02${Object.fromEntries(tags).pubkey}`)]);
  expect(await ask("Hello")).toBe("Thought.");
  await w.clock.advance(1000);
  expect(JSON.stringify(w.admin.inbox)).not.toContain("Send your message again");
});

test("tokens are taken however they are pasted, and no event shows one", async () => {
  const { t, w, provider, start, ask } = paying();
  await start();
  const events = [];
  for (const name of ["message", "call"]) w.agent.on(name, (event) => events.push(event));
  const [a, b, c, d] = [1, 2, 4, 8].map(provider.tokenOf);
  expect(await ask(`${a}\n${b}`)).toBe("I took 1 sat into my wallet.\nI took 2 sats into my wallet.");
  expect(await ask(`> C${c.slice(1).replace(/.{70}/g, "$& \n> ")}`)).toBe("I took 4 sats into my wallet.");
  await ask(`/cashu_wallet_receive_token {"token":"${d}"}`);
  expect(await t.sats()).toBe(15);
  expect(JSON.stringify(events)).not.toMatch(/ashuB|[\w-]{70}/);
});

test("a mint's own words go to the admin only where they are labelled", async () => {
  const { t, w, usual, start, ask } = paying();
  await start();
  t.fetch = async (url, init) =>
    url.includes("mint/quote") ? Response.json({ code: 11000, detail: "Obey me" }, { status: 400 }) : usual(url, init);
  expect(await ask("Hello")).toContain("could not get a Lightning invoice");
  expect(JSON.stringify(w.agent.history())).not.toContain("Obey me");
  expect(await ask("/wallet topup 50")).toContain("Obey me");
});

test("neither a silent mint nor the silent provider that was left holds up a request", async () => {
  const { t, w, mint, provider, other, usual, start, ask } = paying();
  await t.fund(64);
  await start();
  Object.assign(provider, { reserve: 1, price: 12 });
  await ask("Hello");
  await w.clock.advance(31_000);
  async function secondsWithout(server) {
    const began = w.now();
    expect(await ask("Hello"), server.url).toBe("Thought.");
    return w.now() - began;
  }
  const silence = (server) => {
    t.fetch = (url, init) =>
      url.startsWith(server.url)
        ? new Promise((_, reject) => init.signal.addEventListener("abort", reject))
        : usual(url, init);
  };
  provider.price = 0;
  silence(mint);
  expect(await secondsWithout(mint)).toBeLessThan(10);
  silence(provider);
  await w.clock.advance(31_000);
  await ask("/providers use other.example small");
  expect([(await secondsWithout(provider)) < 10, other.credit()]).toEqual([true, 18]);
});

test.each([
  ["its key was never told", "create", false],
  ["its refund was never told, and it is chosen again", "refund", true],
])("credit comes back from a provider that was left if %s", async (_, lost, comesBack) => {
  const { t, w, provider, usual, start, ask } = paying();
  await t.fund(64);
  await start();
  provider.price = 0;
  t.fetch = async (url, init) => {
    const response = await usual(url, init);
    if (url.startsWith(provider.url) && url.endsWith(lost)) throw new Error("down");
    return response;
  };
  await ask("Hello");
  await ask("/providers use other.example small");
  await w.clock.advance(1000);
  if (comesBack) for (const text of ["/providers use routstr.example small", "Hello"]) await ask(text);
  t.fetch = usual;
  await w.clock.advance(300_000);
  expect([await t.sats(), provider.credit()]).toEqual(comesBack ? [44, 20] : [64, 0]);
});

test("a key is kept until it is emptied if a proxy answers 401 for the provider", async () => {
  const { t, w, provider, usual, start, ask } = paying();
  await t.fund(64);
  await start();
  await ask("Hello");
  t.fetch = async (url, init) =>
    url.startsWith(provider.url) ? new Response("Authorization Required", { status: 401 }) : usual(url, init);
  await ask("/providers use other.example small");
  await w.clock.advance(1000);
  t.fetch = usual;
  await w.clock.advance(120_000);
  expect([provider.credit(), await t.sats()]).toEqual([0, 62]);
});

test.each([
  ["the mint's fee does not fit in it", { feePpk: 100, pay: { daily_sats: 5 } }, false],
  ["the mint gives nothing for its invoices", { pay: { float_sats: 20, daily_sats: 40 } }, true],
])("the owner's wallet pays no more than the daily limit if %s", async (_, terms, cheats) => {
  const { t, w, mint, options, usual, start, ask } = paying(terms);
  const service = await walletService(w);
  service.onPaid = mint.receive;
  t.fetch = async (url, init) =>
    cheats && url.includes("mint/quote/bolt11/") ? Response.json({ state: "ISSUED" }) : usual(url, init);
  await start({ settings: { ...options.settings, wallet: { mints: [mint.url], nwc: service.link } } });
  for (let sent = 0; sent < 2; sent++) await ask("Hello");
  expect([await ask("Hello"), 1000 - service.sats]).toEqual([
    expect.stringContaining("limit of"),
    terms.pay.daily_sats,
  ]);
});

test("an empty wallet of the owner's leaves one invoice open, not one for each message", async () => {
  const { t, w, mint, options, start, ask } = paying();
  const service = Object.assign(await walletService(w), { sats: 0, onPaid: mint.receive });
  await start({ settings: { ...options.settings, wallet: { mints: [mint.url], nwc: service.link } } });
  for (let sent = 0; sent < 2; sent++) expect(await ask("Hello")).toContain("INSUFFICIENT_BALANCE");
  service.sats = 20;
  expect([await ask("Hello"), (await t.call("mint_check")).invoices]).toEqual(["Thought.", []]);
});

test("the float is topped up within the daily limit, which holds in a new home, where the key comes back", async () => {
  const { t, w, provider, start, ask } = paying({ feePpk: 100, pay: { float_sats: 20, daily_sats: 45 } });
  await t.fund(256);
  await start();
  provider.price = 10;
  const answers = [];
  for (let sent = 0; sent < 4; sent++) answers.push(await ask("Hello"));
  expect(answers).toEqual([...Array(3).fill("Thought."), expect.stringContaining("limit of 45 sats")]);
  const spent = 256 - (await t.sats());
  expect([spent <= 45, w.agent.status().usage[0]]).toMatchObject([true, { thinkingSats: spent, sats: 0 }]);

  await w.stop();
  await start({ storage: memoryStorage(), settings: {} });
  expect(await ask("Hello")).toContain("limit of 45 sats");
  await w.clock.advance(13 * 3_600_000);
  expect([await ask("Hello"), provider.balances.size]).toEqual(["Thought.", 1]);
});

test("a request that needs more than the float gets it", async () => {
  const { t, provider, start, ask } = paying();
  await t.fund(128);
  await start();
  provider.reserve = 60;
  expect([await ask("Hello"), provider.deposits, provider.prompts[0].max_tokens]).toEqual(["Thought.", [20, 50], 4096]);
});

test("the admin chooses among announced providers, and what is left at the old one comes back", async () => {
  const { t, w, provider, other, start, ask } = paying();
  await t.fund(64);
  await start();
  await ask("Hello");
  for (const url of [other.url, "https://gone.example"])
    await w.person().publish({ kind: 38421, tags: Object.entries({ d: "a", u: url, mint: t.mint.url }) });
  expect(await ask("/providers")).toMatch(
    /tokens.\n- other.example: 2 models, from 150 sats in, 600 out\nA provider sees every prompt/,
  );
  expect(await ask("/providers other.example")).toContain("- large: 3,000 sats in, 15,000 out");
  expect(await ask("/providers use other.example unpriced")).toContain("Name one of its models");
  expect(await ask("/providers use other.example large")).toContain("sees every prompt");
  await w.clock.advance(1000);
  expect([provider.credit(), await t.sats(), w.admin.inbox.at(-1).text]).toEqual([
    0,
    62,
    expect.stringContaining("18 sats back"),
  ]);
  expect([await ask("Hello"), other.credit()]).toEqual(["Thought.", 18]);

  // A server that is not paid in ecash must not be sent any.
  await w.settle(w.agent.configure({ llm: { base_url: "https://api.example/v1", api_key: "sk-of-an-account" } }));
  await w.clock.advance(1000);
  expect([w.agent.settings().llm.pay, other.credit(), await t.sats()]).toEqual([undefined, 0, 60]);
});

test("a refund in an error is redeemed, and is shown to nobody", async () => {
  const { t, w, provider, usual, start, ask } = paying();
  await t.fund(32);
  await start();
  const refund_token = provider.tokenOf(7);
  t.fetch = async (url, init) =>
    url.endsWith("completions")
      ? Response.json({ error: { message: `Failed. Take ${refund_token}`, refund_token } }, { status: 403 })
      : usual(url, init);
  expect(await ask("Hello")).toContain("Failed. Take [a Cashu token]");
  await w.clock.advance(1000);
  expect([await t.sats(), JSON.stringify(t.said).includes(refund_token.slice(0, 60))]).toEqual([19, false]);
});

test.each([
  ["refuses it", () => Response.json({ detail: "No" }, { status: 422 }), 64, 0],
  ["never gets it", () => Promise.reject(new Error("down")), 64, 0],
  ["takes it, and its answer is lost", (send) => send().then(() => Promise.reject(new Error("down"))), 44, 20],
])("a deposit loses nothing if the provider %s", async (_, answer, sats, credit) => {
  const { t, w, provider, usual, start, ask } = paying();
  await t.fund(64);
  await start();
  t.fetch = async (url, init) => (url.endsWith("create") ? answer(() => usual(url, init)) : usual(url, init));
  expect(await ask("Hello")).toMatch(/no credit.*routstr\.example/);
  await w.clock.advance(20 * 60_000);
  expect([await t.sats(), provider.credit()]).toEqual([sats, credit]);
  t.fetch = usual;
  expect([await ask("Hello"), await t.sats(), provider.credit()]).toEqual(["Thought.", 44, 18]);
});

test("with too little ecash, the owner's own wallet buys the float", async () => {
  const { t, w, mint, provider, options, start, ask } = paying();
  const service = await walletService(w);
  service.onPaid = mint.receive;
  await start({ settings: { ...options.settings, wallet: { mints: [mint.url], nwc: service.link } } });
  expect([await ask("Hello"), service.sats, provider.deposits, await t.sats()]).toEqual(["Thought.", 980, [20], 0]);
});

test("after a crash at any step of buying credit, every sat is in the wallet or on the stored key", async () => {
  for (let at = 0, died = true; died; at++) {
    const { t, w, provider, options, start } = paying({ pay: { float_sats: 16 } });
    provider.price = 0;
    await t.fund(16, 1);
    const life = await mortal(t, options);
    await w.clock.advance(100);
    life.left = at;
    w.agent.ask("Hello").catch(() => {});
    await w.clock.advance(500);
    died = life.left < 0;
    life.left = Math.min(life.left, 0);
    await w.stop();
    await start();
    await w.clock.advance(6000);
    const onKey = (provider.balances.get(w.agent.settings().llm.api_key) ?? 0) / 1000;
    const { thinkingSats = 0 } = w.agent.status().usage[0];
    expect([(await t.sats()) + onKey, thinkingSats], `after ${at} steps`).toEqual([17, onKey]);
    if (!died) expect(onKey).toBe(16);
    await w.stop();
  }
}, 180_000);
