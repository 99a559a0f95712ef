import { expect, it } from "vitest";
import { servePage, serveRelay } from "../harness.ts";
import { bareWorld, eventually, texts } from "./bare.ts";

it("chats over NIP-04 with a signer that lacks NIP-44, and keeps settings and relays in the browser", async () => {
  const { admin, key, relay, open, ready } = await bareWorld();
  const other = await serveRelay();
  const first = await ready({ withoutNip44: true });
  expect(await first.page.evaluate(() => session.limitations)).toEqual([expect.stringContaining("NIP-44")]);
  await first.configure({ timezone: "Asia/Tokyo" });
  await first.ask(`/relays add ${other.url}`);
  expect((await first.ask('/tool_list {"group": "memory"}')).text).not.toContain("memory_save");
  expect(await first.heard("warning")).toEqual([]);
  await first.page.close();

  const tab = await open({ withoutNip44: true });
  expect(await tab.status()).toMatchObject({
    timezone: "Asia/Tokyo",
    relays: [{ url: relay.url }, { url: other.url }],
  });
  await admin.send(key.pubkey, "hello", "nip04");
  await eventually(() => expect(admin.inbox).toMatchObject([{ text: "Re: hello", protocol: "nip04" }]));
  expect(relay.find({ kinds: [30078] })).toEqual([]);
});

it("takes a first model while the relay is away, and stores it there when it is back", async () => {
  const { admin, key, relay, setUp, allow, open } = await bareWorld();
  allow(/WebSocket/);
  relay.faults.down = true;
  const tab = await open();
  await tab.configure(setUp);
  expect((await tab.ask("anyone there")).text).toBe("Re: anyone there");
  relay.faults.down = false;
  await eventually(() => expect(relay.find({ "#d": ["llm_config", "agent_config"] })).toHaveLength(2));
  await admin.send(key.pubkey, "back");
  await eventually(() => expect(texts(admin)).toContain("Re: back"));
}, 60_000);

it("only looks on with a public key", async () => {
  const { relay, setUp, open } = await bareWorld();
  const tab = await open({ nsec: undefined });
  expect((await tab.status()).role).toBe("viewer");
  await expect(tab.configure(setUp)).rejects.toThrow(/public key alone/);
  expect(relay.find()).toEqual([]);
});

it("names the remedy when a model refuses this page's origin", async () => {
  const { site, allow, ready } = await bareWorld();
  allow(/CORS|ERR_FAILED|status of 4/);
  // Like Ollama for an origin that it does not know, a static host answers without CORS headers.
  const closed = await servePage();
  const tab = await ready();
  await tab.configure({ llm: { base_url: `${closed.url}v1` } });
  expect((await tab.ask("hello")).text).toContain(`OLLAMA_ORIGINS=${new URL(site.url).origin}`);
});

it("names the remedy for a plain http model on an https page", async () => {
  const { context, site, allow, ready } = await bareWorld();
  allow(/(page|model)\.example/);
  await context.route("https://page.example/**", async (route) =>
    route.fulfill({
      response: await route.fetch({ url: site.url + new URL(route.request().url()).pathname.slice(1) }),
    }),
  );
  await context.grantPermissions(["local-network-access"]);
  const tab = await ready({ url: "https://page.example/" });
  await tab.configure({ llm: { base_url: "http://model.example/v1" } });
  expect((await tab.ask("hello")).text).toMatch(/mixed content.*proxy of your own/);
});
