// A key that was started afresh on a relay that never knew it, and is only then told of the relay that did.
import { relayPool } from "@didactyl/agent";
import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { type World, world } from "./world.ts";

async function meetLate(w: World, options = {}) {
  await w.stop();
  await w.clock.advance(60_000);
  const wrong = w.network.add();
  const transport = relayPool([wrong.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  await w.start({ transport, storage: memoryStorage(), announce: true, role: "shared", ...options });
  await w.clock.advance(60_000);
  await w.settle(w.agent.command(`/relays add ${w.relay.url}`));
  await w.clock.advance(60_000);
  return wrong;
}

test("the other relays that the old lists name are used, and stay listed", async () => {
  const w = world();
  const second = w.network.add();
  const transport = relayPool([w.relay.url, second.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  await w.start({ transport, announce: true });
  await w.clock.advance(5000);
  const wrong = await meetLate(w);
  const all = [w.relay.url, second.url, wrong.url].sort();
  expect(
    w.agent
      .status()
      .relays.map(({ url }) => url)
      .sort(),
  ).toEqual(all);
});

test("a soul that was only taken from the file gives way to the edited one", async () => {
  const w = world(() => "hi");
  await w.start({ soul: "SEED" });
  await w.clock.advance(5000);
  await w.settle(w.agent.call("skill_create", { d: "soul", content: "EDITED" }));
  await w.ask("a");
  expect(w.shown()).toContain("EDITED");
  await meetLate(w, { soul: "SEED" });
  await w.ask("a");
  expect(w.shown()).toContain("EDITED");
});
