import { createAgent, relayPool } from "@didactyl/agent";
import { scriptedModel } from "@didactyl/core/testing";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { expect, onTestFinished, test } from "vitest";

const BOT = { name: "Fern", bot: true };
const BY_HAND = { name: "Set by hand" };

function world() {
  const clock = fakeClock(Date.now());
  const { WebSocket, add } = memoryRelays({ clock });
  const [own, other] = [add(), add()];
  const { signer, pubkey } = testPerson(own);
  async function start({ relays = [own], ...options } = {}) {
    const transport = relayPool(
      relays.map(({ url }) => url),
      { WebSocket, clock },
    );
    const model = scriptedModel(() => "Hello");
    const agent = createAgent({ signer, clock, transport, model, role: "sole", profile: { name: "Fern" }, ...options });
    onTestFinished(() => Promise.all([agent.stop(), clock.advance(10_000)]));
    await Promise.all([agent.start(), clock.advance(60_000)]);
    return transport;
  }
  const plant = async (relay, kind) =>
    relay.put(await signer.signEvent({ kind, created_at: 1_700_000_000, tags: [], content: JSON.stringify(BY_HAND) }));
  const profileOn = (relay) => relay.find({ kinds: [0], authors: [pubkey] }).map(({ content }) => JSON.parse(content));
  return { clock, own, other, start, plant, profileOn };
}

test.each([
  [undefined, 7, []],
  [{ name: "Fern" }, 1, [BOT]],
  [{ name: "Fern" }, 0, [BY_HAND]],
  [{ name: "Fern", mayBePersonal: true }, 7, [BOT]],
  [{ name: "Fern", mayBePersonal: true }, 1, []],
  [{ name: "Fern", mayBePersonal: true }, 3, []],
])("with the option %o, a key that has a kind %i gets %o", async (profile, kind, expected) => {
  const { own, start, plant, profileOn } = world();
  await plant(own, kind);
  await start({ profile });
  expect(profileOn(own)).toEqual(expected);
});

test.each([
  ["own", true],
  ["own", false],
  ["lookup", true],
  ["lookup", false],
])("it waits for a silent %s relay (which holds a profile: %s)", async (role, holds) => {
  const { clock, own, other, start, plant, profileOn } = world();
  if (holds) await plant(other, 0);
  other.faults.down = true;
  await start(role === "own" ? { relays: [own, other] } : { lookupRelays: [other.url] });
  expect(profileOn(own)).toEqual([]);
  other.faults.down = false;
  await clock.advance(600_000);
  expect(profileOn(other)).toEqual([holds ? BY_HAND : BOT]);
});

test("it gives way to an older profile on a relay that is added later", async () => {
  const { clock, own, other, start, plant, profileOn } = world();
  await plant(other, 0);
  const transport = await start();
  expect(profileOn(own)).toEqual([BOT]);
  transport.setRelays([own.url, other.url]);
  await clock.advance(60_000);
  expect([profileOn(own), profileOn(other)]).toEqual([[BY_HAND], [BY_HAND]]);
});
