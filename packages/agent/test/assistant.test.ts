import { createAssistant, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { testPerson } from "@didactyl/nostr/testing";
import { blossomTools } from "@didactyl/tools-blossom";
import { nostrTools } from "@didactyl/tools-nostr";
import { describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { HOUR_MS, never, spy, type World, world } from "./world.ts";

const offered = (w: World) => w.model.requests.at(-1).tools.map(({ name }) => name);

test("offers only the app's tools, grouped or not, under the app's system text", async () => {
  const w = world(["Hello."]);
  const bare = await w.startAssistant({ system: "Be {{kind}}." });
  expect(await w.settle(bare.ask("Hi"))).toMatchObject({ status: "answered", text: "Hello." });
  expect(w.model.requests[0]).toMatchObject({ tools: [], messages: [{ content: "Be {{kind}}." }, { role: "user" }] });
  await w.settle(bare.stop());
  await expect(bare.ask("Hi")).rejects.toMatchObject({ code: "stopped" });

  const pack = () => ({ tools: [spy("b", { group: "more" })], prompt: async () => "Stored by the model" });
  const withTools = await w.startAssistant({ system: "Be kind.", tools: [spy("a"), pack] });
  await w.settle(withTools.ask("Hi"));
  expect(offered(w)).toEqual(["a", "b"]);
  expect(w.shown()).not.toContain("Stored by the model");
});

test("after a crash, finishes the run and does not repeat its effect", async () => {
  const pay = spy("pay", { effect: "send", run: never });
  const w = world([call("pay", {}), "Check it."]);
  const first = await w.startAssistant({ tools: [pay] });
  first.ask("Pay", { thread: "t", id: "1" }).catch(() => {});
  await w.clock.advance(1000);
  const rows = await w.storage.list("");
  const { storage } = world();
  await storage.write(Object.fromEntries(rows));

  const second = await w.startAssistant({ tools: [pay], storage });
  expect(await w.settle(second.ask("Pay", { thread: "t", id: "1" }))).toMatchObject({ text: "Check it." });
  expect(pay.calls).toHaveLength(1);
  expect(w.results()).toMatchObject([{ success: false, error: expect.stringContaining("not repeated") }]);
});

test("takes an unanswered question as a no after an hour, and always asks before it spends", async () => {
  const zap = spy("zap", { effect: () => ({ effect: "spend", sats: 1 }) });
  const w = world([call("zap", {}), "Not sent."]);
  const assistant = await w.startAssistant({ tools: [zap] });
  expect(await w.settle(assistant.ask("Zap"))).toMatchObject({ status: "asking" });
  await w.clock.advance(HOUR_MS + 60_000);
  expect(assistant.history()).toMatchObject([{ answer: "Not sent.", calls: [{ status: "expired" }] }]);
  expect(zap.calls).toEqual([]);
});

test("refuses misuse with the fix", async () => {
  const { model, signer, startAssistant } = world();
  expect(() => createAssistant({})).toThrow(/needs a model/);
  expect(() => createAssistant({ model, signer })).toThrow(/both a signer and a transport/);
  expect(() => createAssistant({ model, tools: [spy("a"), spy("a")] })).toThrow(/createAssistant: tools/);
  expect(() => createAssistant({ model, timezone: "Mars" })).toThrow(/timezone/);
  await expect(createAssistant({ model }).ask("Hi")).rejects.toMatchObject({ code: "not_started" });
  await expect(startAssistant({ tools: [nostrTools()] })).rejects.toThrow(/a signer and a transport/);
});

describe("with the user's signer", () => {
  async function panel(w: World, relays = [w.relay], tools = [nostrTools(), blossomTools()], own = {}) {
    const asked: string[] = [];
    const noting = (methods: object) =>
      Object.fromEntries(
        Object.entries(methods).map(([name, value]) => [
          name,
          typeof value === "function"
            ? (...input) => asked.push(name) && value(...input)
            : typeof value === "object"
              ? noting(value)
              : value,
        ]),
      );
    const transport = relayPool(
      relays.map(({ url }) => url),
      { WebSocket: w.network.WebSocket, clock: w.clock },
    );
    const open = vi.spyOn(transport, "open");
    const assistant = await w.startAssistant({ signer: noting({ ...w.signer, ...own }), transport, tools });
    return { assistant, asked, open, ask: (text, options?) => w.settle(assistant.ask(text, options)) };
  }

  test("asks nothing of it until a call does, and then publishes that call's event alone", async () => {
    const w = world(({ user, results }) =>
      user === "Post" && !results[0] ? call("nostr_post", { kind: 1, content: "gm" }) : "Done.",
    );
    await w.admin.send(w.pubkey, "A private word");
    const { assistant, asked, open, ask } = await panel(w);
    await ask("Hello, see https://example.invalid/a.png");
    await w.clock.advance(HOUR_MS);
    expect(offered(w)).toContain("nostr_post");
    expect([asked, open.mock.calls]).toEqual([[], []]);

    const { approval } = await ask("Post", { context: "A note" });
    expect(asked).not.toContain("signEvent");
    await w.settle(assistant.approve(approval.code));
    await w.clock.advance(HOUR_MS);
    await w.settle(assistant.stop());
    expect(asked).toEqual(["getPublicKey", "signEvent"]);
    expect(w.relay.find({ authors: [w.pubkey] })).toMatchObject([{ kind: 1, content: "gm" }]);
    expect(w.warnings).toEqual([]);
  });

  test("neither merges nor copies the user's lists, and builds an edit on the newest", async () => {
    const w = world();
    const second = w.network.add();
    const [old, kept, added] = [w.person(), w.person(), w.person()].map(({ pubkey }) => pubkey);
    const userOn = (relay) => testPerson(relay, { clock: w.clock, curve, secret: w.secret });
    await userOn(w.relay).publish({ kind: 3, tags: [["p", old]], created_at: w.now() - 100 });
    await userOn(second).publish({ kind: 3, tags: [["p", kept]], created_at: w.now() - 50 });
    await userOn(second).publish({ kind: 0, content: "{}" });
    const stored = () => [w.relay, second].map((relay) => relay.find());
    const before = stored();
    const { asked, ask } = await panel(w, [w.relay, second]);

    expect((await ask("/nostr_pubkey")).text).toContain(w.pubkey);
    await w.clock.advance(HOUR_MS);
    expect(asked).toEqual(["getPublicKey"]);
    expect(stored()).toEqual(before);

    expect(await ask(`/nostr_follow {"pubkey":"${added}"}`)).toMatchObject({ status: "answered" });
    await w.clock.advance(5000);
    for (const relay of [w.relay, second])
      expect(relay.find({ kinds: [3] })[0].tags.flatMap(([name, key]) => (name === "p" ? key : []))).toEqual([
        kept,
        added,
      ]);
  });

  test("gives a pack records that it named before the key was known", async () => {
    const w = world([call("note", {}), "Kept."]);
    const diary = (host) => {
      const lines = host.records.json("app/diary", z.array(z.string()));
      return {
        tools: [spy("note", { effect: "store", run: () => lines.edit(() => ["Rain"]).then(() => lines.read()) })],
      };
    };
    await (await panel(w, [w.relay], [diary])).ask("Note it");
    expect(w.results()).toEqual([{ success: true, result: ["Rain"] }]);
  });

  test("can be stopped while the signer is silent, and asks again after it refused", async () => {
    const w = world([call("nostr_post", { kind: 1, content: "gm" }), "Done."]);
    let refuse: (error: Error) => void = () => {};
    const getPublicKey = vi.fn(w.signer.getPublicKey);
    getPublicKey.mockImplementationOnce(() => new Promise((_, reject) => (refuse = reject)));
    const { assistant, ask } = await panel(w, [w.relay], [nostrTools()], { getPublicKey });
    const controller = new AbortController();
    const waiting = assistant.ask("Post", { signal: controller.signal });
    await w.clock.advance(1000);
    controller.abort();
    expect(await w.settle(waiting)).toMatchObject({ status: "stopped" });
    refuse(new Error("The user said no."));
    await w.clock.advance(1000);
    expect(w.relay.find()).toEqual([]);
    await ask("Post");
    expect(w.relay.find({ kinds: [1] })).toHaveLength(1);
  });
});
