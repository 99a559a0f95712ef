import "../src/remote/nostr-servers.ts";
import { keySigner, relayPool } from "@didactyl/agent";
import { connectAgent, nostrPort, REMOTE_CONTROL, STORED_KEY, serveAgent } from "@didactyl/agent/remote";
import { call } from "@didactyl/core/testing";
import { createListeners } from "@didactyl/util";
import fc from "fast-check";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { never, spy, world } from "./world.ts";

const KEY = "sk-main-0123456789";
const BACKUP = { base_url: "https://backup.test/v1", api_key: "sk-backup-0123456789" };
const LLM = { base_url: "https://main.test/v1", api_key: KEY, model: "m", providers: { backup: BACKUP } };
const echo = ({ user }) => `re: ${user}`;

/** Two ports. `copies` says how often each text arrives. */
function wire(copies = () => 1) {
  const ends = [createListeners(), createListeners()];
  const sent = [[], []];
  const portAt = (at) => ({
    listen: ({ onMessage }) => ends[at].add(onMessage),
    send(text) {
      sent[at].push(text);
      for (let left = copies(); left > 0; left--) queueMicrotask(() => ends[1 - at].emit(text));
    },
  });
  return { server: portAt(0), client: portAt(1), updates: sent[0], requests: sent[1] };
}

async function served(script = echo, options = {}, link = wire()) {
  const w = world(script);
  const serve = () => serveAgent(w.agent, link.server, { clock: w.clock });
  await w.start(options);
  const stopServing = serve();
  const remote = connectAgent(link.client, { clock: w.clock });
  await w.settle(remote.start());
  return { w, link, remote, serve, stopServing };
}

test("gives the agent's state, events, results and errors", async () => {
  const { w, remote } = await served([call("look", {}), "Seen."], { tools: [spy("look")], offer: "all" });
  const heard = [];
  for (const name of ["message", "call", "result", "outcome"]) remote.on(name, () => heard.push(name));
  expect(await w.settle(remote.ask("Look"))).toMatchObject({ status: "answered", text: "Seen." });
  expect(heard).toEqual(["message", "call", "result", "outcome"]);
  await w.clock.advance(60_000);
  for (const getter of ["status", "history", "skills", "tools", "firings"])
    expect(remote[getter]()).toEqual(JSON.parse(JSON.stringify(w.agent[getter]())));
  await expect(w.settle(remote.command("help"))).rejects.toMatchObject({ code: "bad_command" });
  await expect(w.settle(remote.invoke("stop"))).rejects.toMatchObject({ code: "no_method" });
  await expect(w.settle(remote.invoke("constructor"))).rejects.toMatchObject({ code: "no_method" });
  await expect(w.settle(remote.invoke("ask", 7))).rejects.toMatchObject({ code: "bad_arguments" });
});

test("sends a message with further options under a name that an older agent refuses", async () => {
  const { w, link, remote } = await served();
  await w.settle(remote.ask("Plain"));
  await w.settle(remote.ask("/new", { literal: true }));
  const methods = link.requests.flatMap((text) => JSON.parse(text).calls.map(({ method }) => method));
  expect([...new Set(methods)]).toEqual(["ask", "askWith"]);
});

test("sends only the exchange that is new, and nothing once nobody watches", async () => {
  const { w, link, remote } = await served();
  await w.settle(remote.ask("The first message"));
  await w.clock.advance(5000);
  link.updates.length = 0;
  await w.settle(remote.ask("The second"));
  expect(link.updates.join()).not.toContain("first message");
  expect(remote.history().map(({ text }) => text)).toEqual(["The first message", "The second"]);
  await w.settle(remote.stop());
  link.updates.length = 0;
  await w.ask("The third");
  await w.clock.advance(60_000);
  expect(link.updates).toEqual([]);
});

test("lets no API key out, keeps one that is sent back, and never moves one to another address", async () => {
  const fetched = [];
  const modelFetch = async (url, { headers }) => {
    fetched.push([new URL(url).host, new Headers(headers).get("authorization")]);
    return Response.json({ data: [{ id: "m" }] });
  };
  const { w, link, remote } = await served(echo, { settings: { llm: LLM }, modelFetch });
  const { llm } = remote.settings();
  expect([llm.api_key, llm.providers.backup.api_key]).toEqual([STORED_KEY, STORED_KEY]);
  await w.settle(remote.ask(`My key is ${KEY}`));
  await w.settle(remote.configure({ llm: { ...llm, model: "other" } }));
  expect(w.agent.settings().llm).toEqual({ ...LLM, model: "other" });

  const elsewhere = { base_url: "https://elsewhere.test/v1", api_key: STORED_KEY };
  expect(await w.settle(remote.listModels(llm))).toEqual(["m"]);
  await w.settle(remote.listModels(elsewhere));
  expect(new Set(fetched.map(String))).toEqual(new Set([`main.test,Bearer ${KEY}`, "elsewhere.test,"]));
  await w.settle(
    remote.configure({ llm: { ...elsewhere, providers: { backup: elsewhere, copy: llm.providers.backup } } }),
  );
  expect(JSON.stringify(w.agent.settings())).not.toMatch(/sk-|stored/);
  expect(link.updates.join()).not.toContain("sk-");
});

test("asks again after a restart and gets the one answer, but fails any other call that was open", async () => {
  const post = spy("post", { effect: "store" });
  const tools = [post, spy("slow", { run: never })];
  let isHeld = true;
  const script = ({ results }) => (results.length === 0 ? call("post", {}) : isHeld ? never() : "Posted.");
  const { w, remote, serve, stopServing } = await served(script, { tools, offer: "all" });
  const [asked, called] = [remote.ask("Post"), remote.call("slow").catch((error) => error)];
  await w.clock.advance(1000);
  stopServing();
  await w.stop();
  isHeld = false;
  await w.start({ tools, offer: "all" });
  serve();
  remote.refresh(true);
  expect((await w.settle(asked)).text).toBe("Posted.");
  expect(await called).toMatchObject({ code: "interrupted" });
  expect(post.calls).toHaveLength(1);
});

test("says when the agent is unreachable, and a call made then does not run later", async () => {
  let copies = 1;
  const { w, remote } = await served(
    echo,
    {},
    wire(() => copies),
  );
  copies = 0;
  await w.clock.advance(60_000);
  expect(remote.connection().state).toBe("unreachable");
  await expect(w.settle(remote.ask("Lost"))).rejects.toThrow(/^The agent does not answer\.$/);
  copies = 1;
  await w.clock.advance(60_000);
  expect([remote.connection().state, w.model.requests]).toEqual(["connected", []]);
});

test("a client that looked away catches up, whatever another client did meanwhile", async () => {
  let [copies, isWatching, finish] = [1, true, () => {}];
  const slow = spy("slow", { run: () => new Promise((resolve) => (finish = () => resolve({}))) });
  const link = wire(() => copies);
  Object.assign(link.client, { timing: { gatherMs: 0, pushMs: 50, renewMs: 10_000, patienceMs: 8000 } });
  const { w, remote: first } = await served(echo, { tools: [slow] }, link);
  await w.settle(first.stop());
  const connect = async (options = {}) => {
    const client = connectAgent(link.client, { clock: w.clock, ...options });
    await w.settle(client.start());
    return client;
  };
  const remote = await connect({ isWatching: () => isWatching });
  const heard = [];
  remote.on("change", ({ what }) => heard.push(what));
  const callSlow = () => remote.call("slow").then(() => heard.push("result"));
  async function lookAgain() {
    isWatching = true;
    remote.refresh();
    await w.clock.advance(1000);
  }

  // The result comes when nobody watches, and the other client is the one that wakes the server.
  isWatching = false;
  void callSlow();
  await w.clock.advance(30_000);
  finish();
  await w.clock.advance(1000);
  await connect();
  await lookAgain();
  expect.soft(heard.splice(0)).toEqual(["history", "result"]);

  // The result is lost, and the whole state that the other client asks for covers the gap.
  void callSlow();
  await w.clock.advance(1000);
  copies = 0;
  finish();
  await w.clock.advance(2000);
  copies = 1;
  await connect();
  await w.clock.advance(1000);
  expect.soft(heard.splice(0)).toEqual(["history", "result"]);

  // The gap shows while it looks away, and nothing more happens.
  remote.refresh(true);
  await w.clock.advance(100);
  [isWatching, copies] = [false, 0];
  await w.ask("Lost");
  await w.clock.advance(2000);
  copies = 1;
  await w.ask("After the gap");
  await w.clock.advance(2000);
  await lookAgain();
  expect(remote.history().map(({ text }) => text)).toEqual(["Lost", "After the gap"]);
});

test("runs no call twice and ends with the true state, whatever is lost or repeated", async () => {
  const faults = fc.array(fc.constantFrom(0, 1, 1, 2, 3), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(faults, async (pattern) => {
      const note = spy("note");
      let planned = [];
      const { w, link, remote } = await served(
        echo,
        { tools: [note] },
        wire(() => planned.shift() ?? 1),
      );
      planned = [...pattern];
      const succeeded = [];
      for (const n of [1, 2, 3, 4]) {
        const pair = [remote.call("note", { n }).then(() => succeeded.push(n)), remote.ask(`Number ${n}`)];
        await w.settle(Promise.allSettled(pair));
      }
      planned = [];
      for (const old of [...link.requests]) link.client.send(old);
      await w.clock.advance(70_000);
      const ran = note.calls.map(({ n }) => n);
      expect(ran).toEqual([...new Set(ran)]);
      expect(ran).toEqual(expect.arrayContaining(succeeded));
      expect(new Set(w.agent.history().map(({ text }) => text)).size).toBe(w.agent.history().length);
      expect(remote.history()).toEqual(JSON.parse(JSON.stringify(w.agent.history())));
      await w.stop();
    }),
    { seed: 16, numRuns: 15 },
  );
});

describe("over Nostr", () => {
  /** Compression runs in real time, which the fake clock must not outrun. */
  async function onNostr(script = echo, options = {}) {
    const w = world(script);
    const [secret, contact] = [generateSecretKey(), generateSecretKey()];
    const settings = { security: { wot: "chat", peers: [getPublicKey(contact)] } };
    const start = () => w.start({ admin: getPublicKey(secret), remote: true, settings, ...options });
    const events = [];
    w.relay.onEvent((event) => event.kind === REMOTE_CONTROL && events.push(event));
    let open = 0;
    const { text, arrayBuffer } = Response.prototype;
    for (const [name, read] of Object.entries({ text, arrayBuffer })) {
      vi.spyOn(Response.prototype, name).mockImplementation(function () {
        open++;
        return read.call(this).finally(() => open--);
      });
    }
    async function pass(ms) {
      for (let left = ms; left > 0; left -= 500) {
        while (open > 0) await new Promise(setImmediate);
        await w.clock.advance(500);
      }
    }
    async function settle(work) {
      let done = false;
      const watched = work.finally(() => (done = true));
      watched.catch(() => {});
      while (!done) await pass(500);
      return watched;
    }
    function connect(key = secret, given = {}) {
      const signer = keySigner(key, { curve });
      const transport = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
      transport.open({ signer, curve });
      onTestFinished(transport.close);
      return connectAgent(nostrPort({ signer, transport, peer: w.pubkey, clock: w.clock }), {
        clock: w.clock,
        ...given,
      });
    }
    await start();
    await pass(5000);
    const written = () => events.filter(({ pubkey }) => pubkey === w.pubkey);
    return { w, start, connect, contact, events, written, pass, settle };
  }

  test("stays within a limit of six writes a minute, also with a state of several events", async () => {
    const { w, connect, settle, pass, written } = await onNostr(({ user }) => user.slice(0, 8));
    const noise = Buffer.concat(Array.from({ length: 600 }, generateSecretKey)).toString("hex");
    await w.ask(noise);
    await pass(120_000);
    w.relay.faults.writeLimit = { perMinute: 6, banAfter: 10 };
    const remote = connect();
    await settle(remote.start());
    expect(written().length).toBeGreaterThan(1);
    expect(remote.history()[0].text).toBe(noise);
    for (let n = 0; n < 12; n++) {
      await pass(30_000);
      expect((await settle(remote.ask(`Hello ${n}`))).text).toBe(`Hello ${n}`);
    }
    expect(w.relay.writes.bans).toBe(0);
    expect(Math.max(...written().map((event) => JSON.stringify(event).length))).toBeLessThan(40_000);
  });

  test("gives nothing to a stranger, a peer or a replay, also after a restart", async () => {
    const note = spy("note");
    const { w, start, connect, contact, events, written, settle, pass } = await onNostr(echo, { tools: [note] });
    for (const key of [generateSecretKey(), contact])
      await expect(settle(connect(key, { isWatching: () => false }).start())).rejects.toMatchObject({
        code: "unreachable",
      });
    expect(written()).toEqual([]);

    const remote = connect();
    await settle(remote.start());
    await settle(remote.call("note"));
    await settle(remote.stop());
    await pass(5000);
    const [before, recorded] = [written().length, events.filter(({ pubkey }) => pubkey !== w.pubkey)];
    for (const restart of [false, true]) {
      if (restart) await w.stop().then(start);
      for (const event of recorded) w.relay.put(event);
      await pass(30_000);
    }
    expect(events.length).toBe(3 * recorded.length + before);
    expect(note.calls).toHaveLength(1);
  });

  test("strikes the app's secrets out of what it sends", async () => {
    const { connect, settle } = await onNostr(echo, { secrets: ["the-port-token"], soul: "Use the-port-token." });
    const remote = connect();
    await settle(remote.start());
    expect(remote.skills().map(({ content }) => content)).toEqual(["Use [secret]."]);
  });

  test("falls silent when the admin stops looking, and for a former admin", async () => {
    const { w, connect, events, written, settle, pass } = await onNostr();
    let isWatching = true;
    const remote = connect(undefined, { isWatching: () => isWatching });
    await settle(remote.start());
    isWatching = false;
    await pass(310_000);
    const before = events.length;
    await w.ask("Unwatched");
    await pass(150_000);
    expect(events).toHaveLength(before);

    isWatching = true;
    remote.refresh();
    await pass(3000);
    expect(remote.history().map(({ text }) => text)).toEqual(["Unwatched"]);
    const sent = written().length;
    await w.stop();
    await w.start({ remote: true });
    await expect(settle(remote.ask("Still there?"))).rejects.toMatchObject({ code: "unreachable" });
    expect(written()).toHaveLength(sent);
  });
});
