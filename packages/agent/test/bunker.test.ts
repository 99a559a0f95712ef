import { createAgent, relayPool } from "@didactyl/agent";
import { scriptedModel } from "@didactyl/core/testing";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { connectBunker } from "@didactyl/signer-interface/nip46";
import { generateSecretKey } from "nostr-tools/pure";
import { expect, onTestFinished, test, vi } from "vitest";
import { testBunker } from "../../signer-interface/test/bunker.ts";

const MINUTE = 60_000;

/** An agent whose only relay is its bunker's too. `limit` is one allowance of six writes a minute, for `limited` writers. */
async function world(limited = []) {
  const clock = fakeClock(Date.now());
  const { WebSocket, add } = memoryRelays({ clock });
  const relay = add();
  const [bunker, admin] = [testBunker(relay), testPerson(relay, { clock })];
  const limit = { allowance: 6, at: clock.now(), refused: 0 };
  function isRefused(writer) {
    if (!limited.includes(writer)) return false;
    limit.allowance = Math.min(6, limit.allowance + (clock.now() - limit.at) / 10_000);
    limit.at = clock.now();
    if (limit.allowance < 1) return ++limit.refused > 0;
    limit.allowance--;
    return false;
  }
  Object.defineProperty(relay.faults, "refuse", { get: () => (isRefused("agent") ? "rate-limited: wait" : undefined) });
  const requests = bunker.watch();
  await bunker.start({ publishMethod: async (_, event) => isRefused("bunker") || relay.put(event) });
  const signer = await connectBunker(bunker.link, { WebSocket, clock, clientKey: generateSecretKey() });
  const transport = relayPool([relay.url], { WebSocket, clock });
  const model = scriptedModel(() => "Hello");
  const agent = createAgent({
    signer,
    clock,
    transport,
    model,
    admin: admin.pubkey,
    announce: true,
    profile: { name: "Fern" },
  });
  onTestFinished(() => Promise.all([agent.stop(), clock.advance(MINUTE)]).finally(signer.close));
  let isStarted = false;
  agent.start().then(() => (isStarted = true));
  async function until(isDone) {
    for (let second = 0; !isDone() && second < 1200; second++) {
      await clock.advance(1000);
      await vi.dynamicImportSettled();
    }
  }
  await until(() => isStarted);

  /** Gives the seconds until the answer. */
  async function ask(protocol) {
    const [sentAt, before] = [clock.now(), admin.inbox.length];
    await admin.send(bunker.user, "Hi", protocol);
    await until(() => admin.inbox.length > before);
    expect(admin.inbox.slice(before).map(({ text }) => text)).toEqual(["Hello"]);
    return (clock.now() - sentAt) / 1000;
  }
  return { clock, requests, limit, ask };
}

test("a bunker is asked for no kind that was not named, and for nothing while the agent is idle", async () => {
  const { clock, requests, ask } = await world();
  await clock.advance(MINUTE);
  for (const [protocol, cost] of [
    ["nip04", 5],
    ["nip17", 8],
  ]) {
    const before = requests.length;
    await ask(protocol);
    await clock.advance(10 * MINUTE);
    expect(requests.length - before).toBeLessThanOrEqual(cost);
  }
  const signed = requests
    .filter(({ method }) => method === "sign_event")
    .map(({ params }) => `sign_event:${JSON.parse(params[0]).kind}`);
  expect(requests[0].params[2].split(",")).toEqual(expect.arrayContaining(signed));
  requests.length = 0;
  await clock.advance(24 * 60 * MINUTE);
  expect(requests).toEqual([]);
});

test.each([[["agent"]], [["agent", "bunker"]]])(
  "DMs are answered with no ban when %j share six writes a minute",
  async (limited) => {
    const { clock, limit, ask } = await world(limited);
    await clock.advance(MINUTE);
    for (const protocol of ["nip17", "nip04", "nip17"]) expect(await ask(protocol)).toBeLessThan(360);
    await clock.advance(10 * MINUTE);
    expect(limit.refused).toBeLessThan(6);
  },
);
