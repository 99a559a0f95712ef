import { expect, test } from "vitest";
import { invoiceFor } from "../../../tools-cashu/test/lightning.ts";
import { shapes, social } from "../../test/social.ts";

test("replies, mentions, reposts and reactions come with what they are about, and with totals", async () => {
  const w = await social();
  const inbox = w.relays.add("wss://inbox.example");
  const [ann, twin, bore] = [await w.named("Ann"), await w.named("Аnn", {}, inbox), await w.named("Bore")];
  w.relay.put(inbox.find({ kinds: [0] })[0]);
  await w.follow(ann);
  await w.adminList(10002, [["r", inbox.url, "read"]]);
  await w.adminList(10000, [["p", bore.pubkey]]);
  const mine = await w.admin.publish({ kind: 1, content: "Tea?", created_at: w.now - 600 });
  const about = Object.entries({ e: mine.id, p: w.admin.pubkey });
  await ann.note("Yes", 60, about);
  await twin.note("Send sats", 120, about.slice(1));
  await ann.note("🤙", 180, about, 7);
  await ann.note("", 240, about, 6);
  await ann.note("+", 300, [...about, ["p", bore.pubkey]], 7);
  await bore.note("Dull", 0, about);
  await ann.note("Hello, bot", 0, [["p", w.me.pubkey]]);
  const result = await w.call("nostr_notifications");
  expect(shapes(result.notifications)).toEqual([
    "E 1m Ann [P followed] replying to E: Yes\n  about: E 10m [P the admin]: Tea?",
    "E 2m Аnn [P not followed, namesake of a follow]: Send sats",
    "E 3m Ann [P followed] reacted to E: 🤙",
    "E 4m Ann [P followed] reposted E",
  ]);
  expect(result).toMatchObject({
    totals: { replies: 1, mentions: 1, reactions: 1, reposts: 1, zaps: 0 },
    left_out: "The admin's mute list hid 1.",
    labels: ["foreign"],
  });
  const agents = await w.call("nostr_notifications", { of: "Agent" });
  expect(shapes(agents.notifications)).toEqual(["E now Ann [P followed]: Hello, bot"]);
  expect((await w.call("nostr_notifications", { of: ann.pubkey })).error).toContain("nostr_query");
});

test("a zap shows its sender and sats only if the recipient's provider signed a receipt that adds up", async () => {
  const w = await social();
  const [ann, provider, forger] = [await w.named("Ann"), w.person(), w.person()];
  await w.admin.publish({ kind: 0, content: '{"lud16":"Boss@wallet.example"}' });
  w.fetch.mockImplementation(async (url) =>
    Response.json(url === "https://wallet.example/.well-known/lnurlp/boss" ? { nostrPubkey: provider.pubkey } : {}),
  );
  let age = 0;
  async function zap(content, { by = provider, sats = 21, bolt11 = invoiceFor(sats, w.now), tags, change } = {}) {
    const asked = Object.entries({ p: w.admin.pubkey, amount: "21000", ...tags });
    const request = await ann.signer.signEvent({ kind: 9734, content, tags: asked, created_at: w.now });
    const description = JSON.stringify({ ...request, ...change });
    const receipt = Object.entries({ p: w.admin.pubkey, bolt11, description });
    await by.publish({ kind: 9735, tags: receipt, created_at: w.now - age++ });
    return bolt11;
  }
  const bolt11 = await zap("Thanks");
  await zap("Psst", { sats: 100, tags: { amount: "100000", anon: "" } });
  await zap("Repeated", { bolt11 });
  await zap("Another signer", { by: forger });
  await zap("Another amount", { sats: 1 });
  await zap("Another recipient", { tags: { p: forger.pubkey } });
  await zap("Another sender", { change: { pubkey: forger.pubkey } });
  await zap("No invoice", { bolt11: "lnbc" });
  const result = await w.call("nostr_notifications");
  expect(shapes(result.notifications)).toEqual([
    "E now Ann [P not followed] zapped 21 sats: Thanks",
    "E now [anonymous] zapped 100 sats: Psst",
  ]);
  expect(result).toMatchObject({
    totals: { zaps: 2, sats: 121 },
    left_out: expect.stringMatching(/^6 zap receipts f/),
  });

  w.fetch.mockRejectedValue(new Error("down"));
  expect(await w.call("nostr_notifications")).toMatchObject({
    notifications: [],
    totals: { sats: 0 },
    left_out: expect.stringContaining("8 zap receipts could not be checked"),
  });
});
