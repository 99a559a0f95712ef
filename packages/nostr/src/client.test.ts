import { composeMessage, dmClient, relayPool } from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { expect, test } from "vitest";
import { world } from "../test/world.ts";

async function chatting(faults) {
  const scene = world(faults);
  const { signer, clock, curve, person: agent } = scene;
  const client = dmClient({ signer, clock, curve, transport: scene.newPool() });
  const us = await signer.getPublicKey();
  async function answer(question, text, from = agent) {
    const keys = { ...from, clock, curve, stopping: new AbortController().signal };
    const { parcels } = await composeMessage(keys, { to: us, text, protocol: "nip17", replyTo: question });
    parcels[0].events.toReversed().forEach(scene.relay.put);
  }
  return { ...scene, client, agent, us, answer };
}

test("each question gets its own answer, whole, from the one who was asked", async () => {
  const { client, agent, clock, answer, after, relay, curve } = await chatting();
  await client.start();
  const asked = [client.ask(agent.pubkey, "same"), client.ask(agent.pubkey, "same")];
  await clock.advance(0);
  const other = testPerson(relay, { clock, curve });
  client.listenTo(other.pubkey);
  const long = Array.from({ length: 12_000 }, (_, index) => index).join(" ");
  await answer(agent.inbox[0], "not the agent", other);
  await answer(agent.inbox[1], long);
  await answer(agent.inbox[0], "short");
  expect((await after(3000, Promise.all(asked))).map(({ text }) => text)).toEqual(["short", long]);
});

test("listeners hear new messages once, across an outage, and no earlier chat", async () => {
  const { client, agent, clock, us, relay } = await chatting([{}, {}]);
  await agent.send(us, "earlier");
  await client.start();
  const heard = [];
  client.onMessage(({ text }) => heard.push(text));
  client.listenTo(agent.pubkey);
  await clock.advance(1000);
  await agent.send(us, "live");
  relay.dropConnections();
  await agent.send(us, "legacy", "nip04");
  await clock.advance(5000);
  expect(heard.sort()).toEqual(["legacy", "live"]);
});

test.each([{ down: true }, { refuse: "rate-limited: wait" }])("a message not sent (%j) stays so", async (faults) => {
  const { client, agent, clock, relay } = await chatting([faults]);
  await client.start();
  await expect(client.send(agent.pubkey, "lost")).rejects.toThrow(/connection refused|rate-limited/);
  Object.assign(relay.faults, { down: false, refuse: undefined });
  await clock.advance(60_000);
  await client.send(agent.pubkey, "sent");
  await clock.advance(0);
  expect(agent.inbox.map(({ text }) => text)).toEqual(["sent"]);
});

test.each([false, true])(
  "a message whose OK is lost is never called not taken (relay stays down: %j)",
  async (down) => {
    const { client, agent, after, relay } = await chatting();
    await client.start();
    const stop = relay.onEvent(() => {
      stop();
      relay.dropConnections();
      relay.faults.down = down;
    });
    const outcome = await after(
      60_000,
      client.send(agent.pubkey, "once").catch(({ code }) => code),
    );
    expect(relay.find({ "#p": [agent.pubkey] })).toHaveLength(1);
    expect(outcome).toMatch(down ? /^unconfirmed$/ : /^[\da-f]{64}$/);
  },
);

test("misuse is named, and a question ends when it is cancelled or the client stops", async () => {
  const { client, agent, clock, after } = await chatting();
  await expect(client.send(agent.pubkey, "early")).rejects.toMatchObject({ code: "not_started" });
  await client.start();
  await expect(client.send(agent.pubkey, "語".repeat(9000))).rejects.toMatchObject({ code: "too_long" });
  const cancel = new AbortController();
  const outcomes = Promise.allSettled([client.ask(agent.pubkey, "a", cancel.signal), client.ask(agent.pubkey, "b")]);
  await clock.advance(0);
  cancel.abort("cancelled");
  await after(3000, client.stop());
  expect(await after(0, outcomes)).toMatchObject([{ reason: "cancelled" }, { reason: { code: "not_started" } }]);
  expect(clock.pending()).toBe(0);
});

test.each(["ours", "theirs"])("an answer is heard on a relay that only a list names (%s)", async (whose) => {
  const clock = fakeClock();
  const { WebSocket, add } = memoryRelays({ clock });
  const [near, far] = [add(), add()];
  const [us, agent] = [testPerson(near, { clock }), testPerson(far, { clock })];
  const list = { kind: 10050, tags: [["relay", far.url]] };
  near.put(await (whose === "ours" ? us : agent).publish(list));
  const client = dmClient({ signer: us.signer, clock, transport: relayPool([near.url], { WebSocket, clock }) });
  const heard = [];
  client.onMessage(({ text }) => heard.push(text));
  client.listenTo(agent.pubkey);
  await client.start();
  await clock.advance(2000);
  await agent.send(us.pubkey, "over here");
  await clock.advance(5000);
  expect(heard).toEqual(["over here"]);
});
