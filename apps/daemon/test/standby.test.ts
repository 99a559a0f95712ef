// Alone in its file, since it really waits out the silence after which a standby takes over.
import { testPerson } from "@didactyl/nostr/testing";
import { nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, vi } from "vitest";
import { serveRelay } from "../../browser/test/servers.ts";
import { makeHome } from "./home.ts";
import { serveModel } from "./model.ts";

it("answers once from two daemons on one key, and from the other when that one is killed", async () => {
  const relay = await serveRelay();
  const admin = testPerson(relay);
  const secret = generateSecretKey();
  async function daemon(name) {
    const model = await serveModel(() => ({ content: name }));
    const home = makeHome({ admin: { pubkey: admin.pubkey }, relays: [relay.url], lookup_relays: [] });
    const { base_url, api_key } = model.llm;
    // From the environment, so that each keeps its own model.
    const env = { DIDACTYL_LLM_BASE_URL: base_url, DIDACTYL_LLM_MODEL: name, DIDACTYL_LLM_API_KEY: api_key };
    return { model, ...(await home.start({ DIDACTYL_NSEC: nsecEncode(secret), ...env })) };
  }
  const answers = () => admin.inbox.filter(({ replyTo }) => replyTo).map(({ replyTo, text }) => [replyTo, text]);

  const first = await daemon("first");
  await vi.waitFor(() => expect(relay.find({ "#d": ["didactyl/presence"] })).toHaveLength(1), 20_000);
  const second = await daemon("second");
  const before = await admin.send(getPublicKey(secret), "Who is there?");
  await vi.waitFor(() => expect(answers()).toEqual([[before.id, "first"]]), 20_000);

  await first.stop("SIGKILL");
  const after = await admin.send(getPublicKey(secret), "And now?");
  const both = [
    [before.id, "first"],
    [after.id, "second"],
  ];
  await vi.waitFor(() => expect(answers()).toEqual(both), { timeout: 120_000, interval: 250 });
  expect([first.model.requests.length, second.model.requests.length]).toEqual([1, 1]);
}, 180_000);
