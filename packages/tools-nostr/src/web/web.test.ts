import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

test("looks a name up at its domain, and checks a key against it", async () => {
  const w = await world();
  const { pubkey } = w.admin;
  w.fetch.mockImplementation(async () =>
    Response.json({ names: { Bob: pubkey, _: w.me.pubkey }, relays: { [pubkey]: ["wss://bob.example/", 7] } }),
  );
  const identifier = " Bob@Names.example";
  expect(await w.action("nostr_verify_nip05", { identifier })).toEqual({ effect: "fetch", reaches: [identifier] });
  const lookUp = (args) => w.call("nostr_nip05_lookup", args);
  expect(await lookUp({ identifier, pubkey: "admin" })).toMatchObject({
    pubkey,
    matches: true,
    relays: ["wss://bob.example"],
    labels: ["foreign"],
  });
  expect(w.fetch.mock.calls).toMatchObject([
    ["https://names.example/.well-known/nostr.json?name=bob", { redirect: "manual" }],
  ]);
  expect(await lookUp({ identifier: "names.example", pubkey })).toMatchObject({ pubkey: w.me.pubkey, matches: false });
  expect((await lookUp({ identifier: "constructor@names.example" })).error).toContain("lists no key");
  for (const bad of ["a@printer.local", "a@names.example/x?y", "a@b@names.example"]) {
    await expect(w.action("nostr_nip05_lookup", { identifier: bad })).rejects.toThrow("not a NIP-05");
  }
});

test.each([
  ["redirect", () => Response.redirect("https://other.example")],
  ["HTTP 404", () => new Response("gone", { status: 404 })],
  ["did not answer with", () => new Response("<html>")],
  ["sent over", () => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(65_536)) }))],
  ["ran out of time", () => new Response(new ReadableStream())],
])("a bad answer fails with: %s", async (error, answer) => {
  const w = await world();
  w.fetch.mockImplementation(async () => answer());
  expect((await w.call("nostr_nip05_lookup", { identifier: "a@names.example" })).error).toContain(error);
});

test("reads a relay's document, and reports its own relays", async () => {
  const w = await world();
  const info = { name: "Far", supported_nips: [1, "B7"], limitation: { auth_required: true } };
  w.fetch.mockResolvedValue(Response.json({ ...info, version: 3, extra: "x" }));
  const url = "Far.example/";
  expect(await w.action("nostr_relay_info", { url })).toEqual({ effect: "fetch", reaches: [url] });
  expect(await w.action("nostr_relay_info", { url: w.relay.url })).toEqual({ effect: "fetch", reaches: [] });
  await expect(w.action("nostr_relay_info", { url: "ws://printer.local" })).rejects.toThrow("private address");
  const result = await w.call("nostr_relay_info", { url });
  expect([result.info, result.labels]).toEqual([info, ["foreign"]]);
  expect(w.fetch.mock.calls).toMatchObject([
    ["https://far.example/", { headers: { accept: "application/nostr+json" } }],
  ]);
  expect(await w.call("nostr_relay_status")).toMatchObject({
    relays: [{ url: w.relay.url, state: "connected" }],
    labels: ["private"],
  });
});
