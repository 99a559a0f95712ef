import { fakeClock, memoryRelays } from "@didactyl/nostr/testing";
import { isAuthentic } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { connectBunker, inviteBunker, parseBunkerLink, resumeBunker } from "@didactyl/signer-interface/nip46";
import fc from "fast-check";
import { generateSecretKey } from "nostr-tools/pure";
import { expect, onTestFinished, test } from "vitest";
import { testBunker } from "../test/bunker.ts";

const NOTE = { kind: 1, created_at: 5, tags: [["t", "x"]], content: "hello" };
const AWAY = { code: "signer_unavailable" };
const friend = keySigner(generateSecretKey());
const friendKey = await friend.getPublicKey();

function world(faults = {}) {
  const clock = fakeClock(Date.now());
  const { WebSocket, add } = memoryRelays({ clock });
  const relay = add(undefined, faults);
  const pages = [];
  const options = { WebSocket, clock, clientKey: generateSecretKey(), onAuthUrl: (url) => pages.push(url) };
  /** The value or the error, once `ms` have passed. */
  async function after(ms, work) {
    const outcome = work.catch((error) => error);
    await clock.advance(ms);
    return Promise.race([outcome, "still waiting"]);
  }
  return { clock, add, relay, pages, options, after, bunker: testBunker(relay) };
}

async function paired(faults) {
  const made = world(faults);
  const provider = await made.bunker.start();
  const signer = await made.after(0, connectBunker(made.bunker.link, made.options));
  onTestFinished(() => {
    signer.close();
    expect(made.clock.pending()).toBe(0);
  });
  return { ...made, provider, signer };
}

test("a link is read as people paste it, and a bad one is not repeated", () => {
  const link = `bunker://${friendKey}?relay=wss%3A%2F%2Fa.example%2F&relay=b.example&secret=aB+c`;
  const parsed = { bunker: friendKey, relays: ["wss://a.example", "wss://b.example"], secret: "aB+c" };
  const pasted = (at) => `\ufeff "${link.slice(0, at)}\r\n${link.slice(at)}"\n`.replaceAll("&", "&amp;");
  const holds = (at) => void expect(parseBunkerLink(pasted(at))).toEqual(parsed);
  fc.assert(fc.property(fc.nat(link.length), holds), { seed: 1 });
  for (const [bad, cause] of [
    [link.replace("bunker", "nostrconnect"), "pasting into the signer"],
    [link.replace(friendKey, friendKey.slice(1)), "cut short"],
    [`bunker://${friendKey}?secret=aB+c`, "has 0"],
    [link.replace("wss", "https"), "not an address"],
  ]) {
    expect(() => parseBunkerLink(bad)).toThrow(cause);
    expect(() => parseBunkerLink(bad)).not.toThrow("aB+c");
  }
});

test.each([undefined, "connect", "req", "event"])("signs and encrypts as the user (relay auth: %s)", async (auth) => {
  const { signer, bunker } = await paired({ auth });
  const event = await signer.signEvent(NOTE);
  expect([event.pubkey, isAuthentic(event)]).toEqual([bunker.user, true]);
  for (const name of ["nip04", "nip44"]) {
    expect(await friend[name].decrypt(bunker.user, await signer[name].encrypt(friendKey, "hi"))).toBe("hi");
    expect(await signer[name].decrypt(friendKey, await friend[name].encrypt(bunker.user, "ho"))).toBe("ho");
  }
});

test("a nostrconnect link pairs with the bunker that returns its secret", async () => {
  const { relay, options, bunker, after, clock } = world();
  const { link, signer } = inviteBunker([relay.url], { ...options, name: "My agent" });
  await testBunker(relay).start({}, link.replace("secret=", "secret=x"));
  expect(await after(1000, signer)).toBe("still waiting");
  await bunker.start({}, link);
  expect((await (await signer).signEvent(NOTE)).pubkey).toBe(bunker.user);
  (await signer).close();
  expect(clock.pending()).toBe(0);
});

test("pairing that is refused, unanswered or aborted says so and leaves no timer", async () => {
  const { relay, options, bunker, after, clock } = world();
  expect(await after(35_000, connectBunker(bunker.link, options))).toMatchObject(AWAY);
  await bunker.start();
  expect(await after(0, connectBunker(`${bunker.link}x`, options))).toMatchObject({ code: "bunker_refused" });
  expect(await after(0, inviteBunker([relay.url], { ...options, signal: AbortSignal.abort("no") }).signer)).toBe("no");
  expect(clock.pending()).toBe(0);
});

test("a stored session resumes without the secret", async () => {
  const { signer, options, bunker } = await paired();
  const stored = JSON.stringify(signer.session);
  expect(stored).not.toContain("sesame");
  const resumed = resumeBunker(JSON.parse(stored), options);
  expect((await resumed.signEvent(NOTE)).pubkey).toBe(bunker.user);
  resumed.close();
  await expect(resumed.signEvent(NOTE)).rejects.toMatchObject(AWAY);
  expect(() => resumeBunker({ ...signer.session, version: 2 }, options)).toThrow("too new");
});

test("it recovers after the bunker or the relay was away", async () => {
  const { signer, bunker, relay, after, clock } = await paired();
  await bunker.stop();
  expect(await after(30_000, signer.signEvent(NOTE))).toMatchObject(AWAY);
  const waiting = signer.signEvent(NOTE);
  await bunker.start();
  expect(await after(16_000, waiting)).toMatchObject(NOTE);
  for (const fault of ["down", "silent"]) {
    relay.faults[fault] = true;
    expect((await after(30_000, signer.signEvent(NOTE))).message).toContain("cannot be reached");
    relay.faults[fault] = false;
    await clock.advance(20_000);
    expect(await after(0, signer.signEvent(NOTE))).toMatchObject(NOTE);
  }
});

test("a refusal makes a message wait, whatever its words; only rubbish is unreadable", async () => {
  const { signer, bunker, provider } = await paired();
  const ciphertext = await friend.nip44.encrypt(bunker.user, "hi");
  await expect(signer.nip44.decrypt(friendKey, "rubbish")).rejects.toMatchObject({ code: "decrypt_failed" });
  provider.onNip44Decrypt = (peer) => peer !== friendKey;
  await expect(signer.nip44.decrypt(friendKey, ciphertext)).rejects.toMatchObject(AWAY);
  provider.onNip44Decrypt = () => Promise.reject(new Error("gesperrt"));
  await expect(signer.nip44.decrypt(friendKey, ciphertext)).rejects.toMatchObject(AWAY);
  provider.onNip44Decrypt = (_, text) => text !== "denied" || Promise.reject(new Error(`bad base64: ${text}`));
  await expect(signer.nip44.decrypt(friendKey, "denied")).rejects.toMatchObject({ code: "decrypt_failed" });
  provider.upstream = friend;
  await expect(signer.nip44.decrypt(friendKey, ciphertext)).rejects.toMatchObject(AWAY);
});

test("only the event asked for, by the user, is accepted", async () => {
  const { signer, bunker, provider } = await paired();
  for (const [signEvent, code] of [
    [(draft) => bunker.upstream.signEvent({ ...draft, content: "other" }), "bad_signer"],
    [async (draft) => ({ ...(await bunker.upstream.signEvent(draft)), sig: "1".repeat(128) }), "bad_signer"],
    [friend.signEvent, AWAY.code],
  ]) {
    provider.upstream = { signEvent };
    await expect(signer.signEvent(NOTE)).rejects.toMatchObject({ code });
  }
});

test("a slow approval is asked for once, and the bunker's own http(s) auth_url extends the deadline", async () => {
  const { signer, bunker, provider, pages, after } = await paired();
  const approvals = [];
  provider.onSignEvent = () => new Promise((approve) => approvals.push(approve));
  bunker.challenge("https://other.example/", friend);
  expect(await after(30_000, signer.signEvent(NOTE))).toMatchObject(AWAY);
  bunker.challenge("file:///approve");
  expect((await after(0, signer.signEvent(NOTE))).message).toContain("not http(s)");
  bunker.challenge("https://bunker.example/ok");
  const signing = signer.signEvent(NOTE);
  expect(await after(120_000, signing)).toBe("still waiting");
  expect([pages, approvals.length]).toEqual([["https://bunker.example/ok"], 3]);
  approvals[2](true);
  expect(await signing).toMatchObject(NOTE);
});

test("both kinds of pairing name each kind", async () => {
  const { relay, options, bunker, after } = world();
  const requests = bunker.watch();
  await bunker.start();
  (await after(0, connectBunker(bunker.link, options))).close();
  const { link, signer } = inviteBunker([relay.url], { ...options, signal: AbortSignal.abort() });
  await signer.catch(() => {});
  const named = [0, 1, 4, 13, 10050, 10123, 21078, 22242, 24242, 30078, 31124].map((kind) => `sign_event:${kind}`);
  for (const asked of [requests[0].params[2], new URL(link).searchParams.get("perms")])
    expect(asked.split(",")).toEqual(expect.arrayContaining(["nip44_decrypt", ...named]));
});

test("an idle bunker is asked nothing, also after an outage and across reconnects", async () => {
  const { signer, bunker, relay, clock, after } = await paired();
  await bunker.stop();
  await after(30_000, signer.signEvent(NOTE));
  const requests = bunker.watch();
  for (let hour = 0; hour < 30; hour++) {
    relay.dropConnections();
    await clock.advance(3_600_000);
  }
  expect(requests).toEqual([]);
});

/** Pairs with a bunker that gives `reply` to `switch_relays`, or no answer. It also hears what is sent to `other`. */
async function pairedWithReply(replyFor) {
  const made = world();
  const { relay, bunker, options, after, add } = made;
  const [other, stored] = [add(), []];
  const reply = replyFor(other.url);
  const asked = bunker.watch(relay, { switch_relays: reply });
  const provider = await bunker.start({
    async publishMethod(_, event) {
      const { id } = JSON.parse(await keySigner(options.clientKey).nip44.decrypt(event.pubkey, event.content));
      if (asked.find((request) => request.id === id)?.method === "switch_relays") return;
      for (const each of [relay, other]) each.put(event);
    },
  });
  const hear = other.onEvent(
    (event) => event.pubkey !== bunker.link.slice(9, 73) && provider.handleEvent({ ...event }),
  );
  const onSession = (session) => stored.push(structuredClone(session));
  const signer = await after(0, connectBunker(bunker.link, { ...options, onSession }));
  onTestFinished(() => [hear(), signer.close()]);
  return { ...made, other, stored, signer, asked };
}

test("it moves to the relays that the bunker names, and a stored session resumes there", async () => {
  const { signer, other, relay, stored, asked, after, options } = await pairedWithReply((url) => ({
    result: JSON.stringify([url, "ws://127.0.0.1:1", "no relay"]),
  }));
  expect(await after(0, signer.signEvent(NOTE))).toMatchObject(NOTE);
  expect(stored.map(({ relays }) => relays)).toEqual([[other.url, relay.url], [other.url]]);
  asked.length = 0;
  const resumed = resumeBunker(stored[1], options);
  for (const each of [signer, resumed]) expect(await after(0, each.signEvent(NOTE))).toMatchObject(NOTE);
  resumed.close();
  expect(asked).toEqual([]);
});

test.each([
  ["nothing", undefined],
  ["an error", { error: "no permission" }],
  ["null", { result: "null" }],
  ["an empty list", { result: [] }],
  ["a page", { result: "auth_url", error: "https://bunker.example" }],
  ["a dead relay", { result: ["wss://dead.example"] }],
])("switch_relays answered with %s costs no delay and no further request", async (_, reply) => {
  const { signer, relay, asked, after, clock, pages } = await pairedWithReply(() => reply);
  for (const wait of [0, 600_000]) {
    await clock.advance(wait);
    expect(await after(0, signer.signEvent(NOTE))).toMatchObject(NOTE);
  }
  expect(asked.map(({ method }) => method).join()).toBe("connect,get_public_key,switch_relays,sign_event,sign_event");
  expect([signer.session.relays.includes(relay.url), pages]).toEqual([true, []]);
});

test.each([
  ["our requests", "rate-limited: slow down", true, false, 5],
  ["both sides", "ERROR: rate-limited: slow down", true, true, 10],
  ["the bunker's answers", "", false, true, 5],
])("three DMs' requests get through six writes a minute for %s", async (_, reason, limitsUs, limitsBunker, minutes) => {
  const { relay, bunker, options, after, clock } = world();
  const limit = { allowance: 6, at: clock.now(), refused: 0 };
  function isRefused() {
    limit.allowance = Math.min(6, limit.allowance + (clock.now() - limit.at) / 10_000);
    limit.at = clock.now();
    if (limit.allowance < 1) return ++limit.refused > 0;
    limit.allowance--;
    return false;
  }
  Object.defineProperty(relay.faults, "refuse", { get: () => (limitsUs && isRefused() ? reason : undefined) });
  await bunker.start({ publishMethod: async (_, event) => (limitsBunker && isRefused()) || relay.put(event) });
  const signer = await after(0, connectBunker(bunker.link, options));
  const ages = [];
  relay.onEvent(
    ({ tags, created_at }) => tags[0][1] === signer.session.bunker && ages.push(clock.now() / 1000 - created_at),
  );
  const signing = Promise.all(
    Array.from({ length: 18 }, (_, index) => signer.signEvent({ ...NOTE, content: `${index}` })),
  );
  expect(await after(minutes * 60_000, signing)).toHaveLength(18);
  signer.close();
  expect(limit.refused).toBeLessThanOrEqual(limitsUs ? 3 : 6);
  expect([Math.max(...ages) < 60, clock.pending()]).toEqual([true, 0]);
});

test("a relay that never stops refusing is tried rarely, and then named with its reason", async () => {
  const { signer, relay, after } = await paired();
  let tries = 0;
  Object.defineProperty(relay.faults, "refuse", { get: () => ++tries && "rate-limited: come back tomorrow" });
  expect((await after(600_000, signer.signEvent(NOTE))).message).toContain("come back tomorrow");
  expect(tries).toBeLessThan(8);
});
