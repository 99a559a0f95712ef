import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { nostrTools } from "@didactyl/tools-nostr";
import { describe, expect, it } from "vitest";
import { fakeTimers, pools } from "../../nostr/test/pools.ts";
import { world } from "./world.ts";

describe.each(Object.entries(pools))("an agent over %s", (_, makePool) => {
  function setUp(script) {
    const advance = fakeTimers();
    const w = world(script);
    w.relay.faults.auth = "req";
    const app = makePool(w.network.WebSocket);
    return {
      w,
      start: () => w.start({ transport: app.transport([w.relay.url], { clock: w.clock }), tools: [nostrTools()] }),
      /** Moves the agent's clock and the library's timers together. */
      async pass(seconds) {
        for (let second = 0; second < seconds; second += 2) await Promise.all([advance(2000), w.clock.advance(2000)]);
      },
    };
  }

  it("answers in both protocols, and once each what was sent during an outage", async () => {
    const { w, start, pass } = setUp(["Here."]);
    await start();
    expect(await w.say("Hello", w.admin, "nip04")).toEqual(["Here."]);
    expect(await w.say("Hello again", w.admin, "nip17")).toEqual(["Here."]);

    w.relay.faults.down = true;
    await pass(10);
    const missed = [
      await w.admin.send(w.pubkey, "Are you there?", "nip04"),
      await w.admin.send(w.pubkey, "Anyone?", "nip17", { wrappedAt: w.now() - 24 * 3600 }),
    ];
    await pass(10);
    w.relay.faults.down = false;
    await pass(90);

    expect(w.admin.inbox.map(({ protocol }) => protocol).slice(0, 2)).toEqual(["nip04", "nip17"]);
    const answered = w.admin.inbox.slice(2).map(({ replyTo }) => replyTo);
    expect(answered.sort()).toEqual(missed.map(({ id }) => id).sort());
  });

  it("keeps its memory on the relay, through a start with empty storage while the relay is silent", async () => {
    const { w, start, pass } = setUp([call("memory_save", { content: "Likes oolong" }), "Noted."]);
    await start();
    expect((await w.ask("Remember that I like oolong")).text).toBe("Noted.");
    await w.stop();

    w.storage = memoryStorage();
    w.relay.faults.silent = true;
    await start();
    const saving = await w.settle(w.agent.call("memory_save", { content: "Lives in Lyon" }));
    expect(saving).toMatchObject({ success: false, error: expect.stringContaining("has not answered") });
    await pass(10);
    w.relay.faults.silent = false;
    await pass(120);

    expect(await w.settle(w.agent.call("memory_recall", {}))).toMatchObject({ entries: [{ text: "Likes oolong" }] });
  });
});
