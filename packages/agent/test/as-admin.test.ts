import "../src/as-admin/as-admin.ts";
import "../../skills/src/tools/when.ts";
import { keySigner } from "@didactyl/agent";
import { connectAgent, serveAgent } from "@didactyl/agent/remote";
import { call as toolCall } from "@didactyl/core/testing";
import { testPerson } from "@didactyl/nostr/testing";
import { nostrTools } from "@didactyl/tools-nostr";
import { memoryStorage } from "@didactyl/util";
import { neventEncode, npubEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import { describe, expect, it } from "vitest";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { testBunker } from "../../signer-interface/test/bunker.ts";
import { group, room } from "./in-rooms.ts";
import { after, codeIn, HOUR_MS, world } from "./world.ts";

/** The admin writes to `outbox` and `spare`, and their signer has a relay of its own. The agent uses none of the three. */
async function setUp(script = [], { hasRelayList = true, hasBunker = true } = {}) {
  const w = world(script);
  const [outbox, spare, signerRelay] = ["outbox", "spare", "signer"].map((name) =>
    w.network.add(`wss://${name}.example`),
  );
  const bunker = testBunker(signerRelay);
  const requests = bunker.watch();
  const signer = { sign: (template) => w.admin.signer.signEvent(template), key: w.admin.pubkey };
  const upstream = { getPublicKey: async () => signer.key, signEvent: (template) => signer.sign(template) };
  await bunker.start({ upstream });
  if (hasRelayList) await w.admin.publish({ kind: 10002, tags: [outbox, spare].map(({ url }) => ["r", url, "write"]) });
  const settings = hasBunker ? { admin: { bunker: bunker.link } } : {};
  const start = (options = {}) => w.start({ tools: [nostrTools()], settings, ...options });
  await start();

  const call = (tool, input) => w.settle(w.agent.call(tool, { as: "admin", ...input }));
  const approve = ({ approval }) => w.settle(w.agent.approve(approval.code));
  async function putList(relays, keys, more = {}) {
    const tags = keys.map((key) => (Array.isArray(key) ? key : ["p", key]));
    const list = await w.admin.signer.signEvent({ kind: 3, content: "", tags, created_at: w.now(), ...more });
    for (const relay of relays) relay.put(list);
    return list;
  }
  return {
    ...{ w, outbox, spare, bunker, requests, signer, upstream, start, call, approve, putList },
    act: async (tool, input) => JSON.parse((await approve(await call(tool, input))).text),
    published: (kind = 1) => outbox.find({ kinds: [kind], authors: [w.admin.pubkey] }),
    anywhere: (kind = 1) => [w.relay, outbox, spare].flatMap((relay) => relay.find({ kinds: [kind] })),
    methods: () => requests.map(({ method }) => method),
  };
}

const key = (number) => number.toString(16).padStart(64, "0");
const shownIn = (question) => JSON.parse(/^│ (\{"kind".*)$/m.exec(question)[1]);
const post = (content) => toolCall("nostr_post", { content, as: "admin" });

describe("an act as the admin", () => {
  it("that is asked for in a group is shown in private, and is open to nobody else there", async () => {
    const { w, published, requests } = await setUp(({ results }) => (results.length ? "Over." : post("Ahoy")));
    const place = group(w);
    const [friend] = place.others;
    await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
    await w.settle(w.agent.configure({ ...place.settings, security: { wot: "chat" } }));
    await w.clock.advance(2000);
    expect([await place.ask("post", { from: friend }), w.admin.inbox]).toEqual([["Over."], []]);
    expect(await place.ask("post")).toEqual([]);
    await place.ask("yes", { from: friend });
    expect([shownIn(w.admin.inbox[0].text).content, requests]).toEqual(["Ahoy", []]);
    await w.say("yes");
    expect([published().map(({ content }) => content), place.answers().length]).toEqual([["Ahoy"], 3]);
  });

  it("shows the event, signs that one, and sends it to the admin's relays and to whom it answers", async () => {
    const { w, call, approve, published, spare, requests, methods } = await setUp();
    const theirs = w.network.add("wss://friend.example");
    const friend = w.person();
    await friend.publish({ kind: 10002, tags: [["r", theirs.url]] });
    const parent = await friend.publish({ kind: 1, content: "Lunch?", tags: [["p", w.admin.pubkey]] });

    for (const [tool, input, kind] of [
      ["nostr_post", { content: "Yes, #noon", reply_to: parent.id, as: " Admin" }, 1],
      ["nostr_react", { event_id: parent.id }, 7],
      ["nostr_post", { content: "", kind: 6, reply_to: parent.id }, 6],
    ]) {
      const before = requests.length;
      const asked = await call(tool, input);
      expect([asked.success, requests.length, asked.approval.allows]).toEqual([false, before, []]);
      expect(asked.approval.text).toMatch(/in public, as you.*Lunch\?/s);
      await w.clock.advance(10 * 60_000);
      const result = JSON.parse((await approve(asked)).text);
      const [event] = published(kind);
      expect(event).toMatchObject({ ...shownIn(asked.approval.text), id: result.event_id });
      expect(w.now() - event.created_at).toBeLessThan(10);
      expect(event.tags.filter(([name]) => name === "p").map(([, who]) => who)).toEqual([friend.pubkey]);
      expect([spare, theirs, w.relay].map((relay) => relay.find({ ids: [event.id] }).length)).toEqual([1, 1, 0]);
      await w.clock.advance(60_000);
    }

    expect(new Set(methods())).toEqual(new Set(["connect", "get_public_key", "sign_event", "switch_relays"]));
    expect(requests[0].params[2]).toBe(
      `get_public_key,${[1, 3, 6, 7, 16, 1111, 9734].map((kind) => `sign_event:${kind}`)}`,
    );
    requests.length = 0;
    await w.clock.advance(2 * HOUR_MS);
    expect(requests).toEqual([]);
  });

  it("asks a clean run each time, whatever was allowed", async () => {
    const { w, published } = await setUp([post("One"), post("Two"), "Done."]);
    const [first] = await w.say("Post two things as me");
    expect(first).not.toContain("/allow");
    const [second] = await w.say(`/allow ${codeIn(first)}`);
    expect(shownIn(second).content).toBe("Two");
    expect(await w.say("no")).toEqual(["Done."]);
    expect(published().map(({ content }) => content)).toEqual(["One"]);
  });

  it("asks a skill that is granted the tool", async () => {
    const { w, requests, published } = await setUp([post("From a hook"), "Done."]);
    const skill = { d: "hook", content: "Post.", trigger: "webhook", tools: ["nostr_post"] };
    expect(await w.settle(w.agent.call("skill_create", skill))).toMatchObject({ success: true });
    await w.settle(w.agent.fire("hook", "go"));
    await w.clock.advance(1000);
    expect([shownIn(w.admin.inbox.at(-1).text).content, requests]).toEqual(["From a hook", []]);
    await w.say("yes");
    expect(published()).toHaveLength(1);
  });

  it("asks for a slash command, and the next message withdraws that", async () => {
    const { w, published } = await setUp(["Hello."]);
    const command = '/nostr_post {"content": "Typed", "as": "admin"}';
    const [withdrawn] = await w.say(command);
    await w.say("Hello");
    await w.say(`/approve ${codeIn(withdrawn)}`);
    expect(published()).toEqual([]);
    await w.say(command);
    expect(await w.say("yes")).toEqual([expect.stringContaining('"success":true')]);
    expect(published()).toHaveLength(1);
  });

  it("puts a program's call to the admin by DM, where it outlasts other calls and a restart", async () => {
    const { w, call, start, published } = await setUp();
    const { approval } = await call("nostr_post", { content: "From a program" });
    await w.settle(w.agent.call("nostr_scheduled"));
    await w.clock.advance(1000);
    expect(w.admin.inbox.map(({ text }) => text)).toEqual([approval.question]);
    await w.stop();
    await start();
    expect(await w.say("yes")).toEqual([expect.stringContaining('"success":true')]);
    expect(published()).toHaveLength(1);
  });

  it("shows and signs what a handle stands for", async () => {
    const { w, call, approve, published } = await setUp();
    const friend = w.person();
    const parent = await friend.publish({ kind: 1, content: "Lunch?" });
    const read = JSON.stringify(await w.settle(w.agent.call("nostr_thread", { event_id: parent.id })));
    const [event, person] = ["e", "p"].map((letter) => new RegExp(`\\b${letter}[2-9][2-9a-z]{7}\\b`).exec(read)[0]);
    const asked = await call("nostr_post", { content: `Yes, @${person}`, reply_to: event });
    await approve(asked);
    expect(published()).toMatchObject([shownIn(asked.approval.text)]);
    expect(published()[0]).toMatchObject({
      content: `Yes, nostr:${npubEncode(friend.pubkey)}`,
      tags: expect.arrayContaining([expect.arrayContaining(["e", parent.id])]),
    });
  });

  it("is asked about in private when it comes from a room, and a contact there cannot ask", async () => {
    const { w, published, requests } = await setUp([post("Theirs"), "No."]);
    const place = room(w);
    await w.admin.publish({ kind: 3, tags: [["p", place.others[0].pubkey]] });
    await w.settle(w.agent.configure({ security: { wot: "chat" } }));
    await place.say("Hello, all");
    expect(await place.ask("post", { from: place.others[0] })).toEqual(["No."]);
    expect(w.agent.status().approvals).toEqual([]);
    w.model.script = [post("Mine"), "Done."];
    expect(await place.ask("post")).toEqual([]);
    const [{ code, text }] = w.agent.status().approvals;
    w.model.script = ["Done."];
    await place.ask(`/approve ${code}`);
    expect(requests).toEqual([]);
    await w.say(`/approve ${code}`);
    expect([shownIn(text).content, ...published().map(({ content }) => content)]).toEqual(["Mine", "Mine"]);
  });

  it("is asked about when it comes from a job", async () => {
    const { w, published, requests } = await setUp([post("From a job"), "Done."]);
    await w.settle(w.agent.call("job_start", { task: "Post." }));
    await w.clock.advance(1000);
    expect([shownIn(w.admin.inbox.at(-1).text).content, requests]).toEqual(["From a job", []]);
    await w.say("yes");
    await w.clock.advance(1000);
    expect(published()).toHaveLength(1);
  });

  it("is held by a correction, and a yes does not carry over to the corrected post", async () => {
    const { w, published, signer } = await setUp([[post("One"), post("Two")]]);
    await w.say("Post two things as me");
    signer.sign = (template) => after(w, 3000, template).then(w.admin.signer.signEvent);
    await w.say("yes");
    w.model.script = [post("Three")];
    await w.say("Make the second one Three");
    await w.clock.advance(5000);
    expect(shownIn(w.admin.inbox.at(-1).text).content).toBe("Three");
    expect(published().map(({ content }) => content)).toEqual(["One"]);
  });

  it("follows no relay hint before it has asked", async () => {
    const { w, call } = await setUp();
    const hinted = w.network.add("wss://hinted.example");
    const note = await testPerson(hinted, { clock: w.clock, curve }).publish({ kind: 1, content: "Only here" });
    const event_id = neventEncode({ id: note.id, relays: [hinted.url] });
    expect((await call("nostr_react", { event_id })).error).toContain("no public event");
  });

  it("is never done as the agent instead", async () => {
    const { w, call, anywhere } = await setUp([], { hasBunker: false });
    for (const [tool, input, error] of [
      ["nostr_post", { content: "Hi" }, /bunker:\/\/.*config\.json/],
      ["nostr_react", { event_id: key(1) }, /bunker:\/\/.*config\.json/],
      ["nostr_follow", { pubkey: key(1) }, /bunker:\/\/.*config\.json/],
      ["nostr_post", { content: "Hi", as: "me" }, /must be "admin"/],
      ["nostr_post", { content: "Hi", as: null, at: "in 1 hour" }, /at needs as/],
      ["nostr_profile", { name: "Ann" }, /acts only as you/],
    ])
      expect(await call(tool, input)).toEqual({ success: false, error: expect.stringMatching(error) });
    expect([0, 1, 3, 7].flatMap(anywhere)).toEqual([]);
    expect(await w.say("/signer")).toEqual([expect.stringMatching(/^I have no link to your signer.*bunker:/)]);
  });

  it("refuses other kinds, and text that the question would strike out", async () => {
    const { call, bunker } = await setUp();
    expect((await call("nostr_post", { content: "Long", kind: 30023 })).error).toContain("not kind 30023");
    expect((await call("nostr_post", { content: bunker.link })).error).toContain("holds a secret");
  });

  it("publishes the same event after a crash, and has it signed once", async () => {
    const { w, call, start, approve, outbox, spare, published, methods } = await setUp();
    const asked = await call("nostr_post", { content: "Once" });
    const crashed = memoryStorage();
    const stopCopying = outbox.onEvent(async () => crashed.write(Object.fromEntries(await w.storage.list(""))));
    await approve(asked);
    stopCopying();
    await w.stop();
    const [event] = published();
    for (const relay of [outbox, spare]) relay.wipe();
    await start({ storage: crashed });
    await w.clock.advance(10_000);
    expect(published()).toEqual([event]);
    expect(methods().filter((method) => method === "sign_event")).toHaveLength(1);
  });
});

describe("the admin's signer", () => {
  it("publishes nothing if it refuses, changes the event, switches account or is away", async () => {
    const { w, act, signer, bunker, anywhere } = await setUp();
    const other = keySigner(generateSecretKey(), { curve });
    for (const [sign, error] of [
      [() => Promise.reject(new Error("user said no")), /refused \("user said no"\)/],
      [(template) => w.admin.signer.signEvent({ ...template, content: "Other" }), /changed the event/],
      [(template) => other.signEvent(template), /another account/],
    ]) {
      signer.sign = sign;
      expect((await act("nostr_post", { content: "Hi" })).error).toMatch(error);
    }
    await bunker.stop();
    const began = w.now();
    expect((await act("nostr_post", { content: "Hi" })).error).toMatch(/nothing was published.*did not answer/);
    expect(w.now() - began).toBeLessThan(35);
    expect(anywhere()).toEqual([]);
  });

  it("is asked for no signature if its key is not the admin's", async () => {
    const { w, act, signer, methods } = await setUp();
    signer.key = w.person().pubkey;
    expect((await act("nostr_post", { content: "Hi" })).error).toMatch(/signs as npub1\w+, but the admin is npub1/);
    expect(methods()).not.toContain("sign_event");
  });

  it("knows the agent again after a restart and a restore, with no second pairing", async () => {
    const { w, act, start, methods, published } = await setUp();
    const signer = (rest = "") => w.settle(w.agent.command(`/signer ${rest}`));
    expect([(await signer("check")).status, methods()]).toEqual(["failed", []]);
    expect((await signer()).text).toContain("Your signer answers as npub1");
    for (const options of [{}, { storage: memoryStorage(), settings: {} }]) {
      await w.stop();
      await start(options);
      await w.clock.advance(2000);
      expect(await act("nostr_post", { content: "Back" })).toMatchObject({ success: true });
    }
    expect(published()).toHaveLength(2);
    expect(methods().filter((method) => method === "connect")).toHaveLength(1);
  });

  it("keeps its client key when a pairing's answer is lost", async () => {
    const { w, act, signer, start, upstream } = await setUp();
    upstream.getPublicKey = () => new Promise(() => {});
    expect(await act("nostr_post", { content: "Hi" })).toMatchObject({ success: false });
    await w.stop();
    upstream.getPublicKey = async () => signer.key;
    await start();
    expect(await act("nostr_post", { content: "Hi" })).toMatchObject({ success: true });
  });

  it("has a link that goes in and never comes out", async () => {
    const { w, bunker } = await setUp(["Noted."]);
    const sent = [];
    const ends = [{}, {}];
    const [near, far] = ends.map((end, index) => ({
      listen: (handlers) => Object.assign(end, handlers) && (() => {}),
      async send(text) {
        sent.push(text);
        queueMicrotask(() => ends[1 - index].onMessage?.(text));
      },
    }));
    const stop = serveAgent(w.agent, far, { clock: w.clock });
    const remote = connectAgent(near, { clock: w.clock });
    await w.settle(remote.start());
    expect(remote.settings().admin).toEqual({ pubkey: w.admin.pubkey, bunker: "[stored]" });
    await w.settle(remote.configure({ admin: remote.settings().admin }));
    expect(w.agent.settings().admin.bunker).toBe(bunker.link);
    await w.say(`My link is ${bunker.link}`);
    expect(JSON.stringify([sent, w.agent.history(), w.warnings, w.model.requests])).not.toContain("sesame");
    await w.settle(remote.stop());
    stop();
  });

  it("has a link that no model reads if it is pasted into the chat first", async () => {
    const { w, bunker } = await setUp(["Hello."], { hasBunker: false });
    const heard = [];
    w.agent.on("message", (message) => heard.push(message));
    for (const text of [`Use ${bunker.link}, please`, `/signer ${bunker.link}`])
      expect(await w.say(text)).toEqual([expect.stringContaining("config.json")]);
    expect(await w.say("What is a bunker://… link?")).toEqual(["Hello."]);
    expect(JSON.stringify([heard, w.model.requests, await w.storage.list("")])).not.toContain("sesame");
  });
});

describe("the admin's follow list", () => {
  it("is edited from its newest copy, and keeps what is not understood", async () => {
    const { w, call, approve, act, putList, published, outbox, spare } = await setUp();
    const many = Array.from({ length: 300 }, (_, at) => ["p", key(at + 1), "wss://hint.example", `friend ${at}`]);
    await putList([w.relay, outbox], [key(1)], { created_at: w.now() - 100 });
    const list = await putList([spare], [...many, ["t", "bees"]], { content: '{"old":1}', created_at: w.now() + 30 });
    const asked = await call("nostr_follow", { pubkey: key(999) });
    expect(asked.approval.text).toContain(`has 300 keys. The new one has 301`);
    expect(asked.approval.text).toContain(`${list.id}, but for this:\n│ Added: ["p","${key(999)}"]`);
    await approve(asked);
    await act("nostr_follow", { pubkey: key(1), remove: true });
    expect(published(3)).toMatchObject([{ content: list.content, tags: [...list.tags.slice(1), ["p", key(999)]] }]);
    expect(await call("nostr_follow", { pubkey: key(999) })).toMatchObject({ success: true, changed: false });
  });

  it("is left alone if it is too large to read", async () => {
    const { call, putList, outbox, requests } = await setUp();
    await putList(
      [outbox],
      Array.from({ length: 7500 }, (_, at) => key(at + 2)),
    );
    expect((await call("nostr_follow", { pubkey: key(1) })).error).toMatch(/^Nothing was changed.*too large/);
    expect(requests).toEqual([]);
  });

  it("takes several edits one question at a time, each showing the list that is signed", async () => {
    const follow = (number) => toolCall("nostr_follow", { pubkey: key(number), as: "admin" });
    const { w, putList, outbox, published } = await setUp([[follow(2), follow(3)], "Done."]);
    await putList([outbox], [key(1)]);
    const [first] = await w.say("Follow both as me");
    expect(first).not.toContain(key(3));
    const [second] = await w.say("yes");
    expect(await w.say("yes")).toEqual(["Done."]);
    expect(published(3)).toMatchObject([shownIn(second)]);
    expect(published(3)[0].tags).toHaveLength(3);
  });

  it("is left alone while one of the admin's relays is silent", async () => {
    const { w, call, approve, putList, outbox, spare, requests } = await setUp();
    await putList([outbox], [key(1)]);
    const asked = await call("nostr_follow", { pubkey: key(2) });
    spare.faults.silent = true;
    expect((await approve(asked)).text).toContain("wss://spare.example");
    expect((await call("nostr_follow", { pubkey: key(2) })).error).toMatch(/^Nothing was changed.*spare\.example/);
    expect([requests, w.agent.status().approvals]).toEqual([[], []]);
  });

  it("is started only where the admin's relays are known", async () => {
    const unknown = await setUp([], { hasRelayList: false });
    expect((await unknown.call("nostr_follow", { pubkey: key(1) })).error).toContain("lookup_relays");
    const { call, approve, published } = await setUp();
    const asked = await call("nostr_follow", { pubkey: key(1) });
    expect(asked.approval.text).toContain("this starts one");
    await approve(asked);
    expect(published(3)).toMatchObject([shownIn(asked.approval.text)]);
  });

  it("asks again if it changed after the question, and stops if it changed during the signing", async () => {
    const { w, call, approve, act, putList, published, outbox, signer } = await setUp();
    await putList([outbox], [key(1)]);
    const asked = await call("nostr_follow", { pubkey: key(9) });
    await w.clock.advance(2000);
    await putList([outbox], [key(1), key(2)]);
    const again = await approve(asked);
    expect(shownIn(again.text).tags).toEqual([1, 2, 9].map((number) => ["p", key(number)]));
    await approve(again);
    expect(published(3)).toMatchObject([shownIn(again.text)]);

    await w.clock.advance(5000);
    let meanwhile = null;
    signer.sign = async (template) => {
      meanwhile = await putList([outbox], [key(3)], { created_at: w.now() - 1 });
      return w.admin.signer.signEvent(template);
    };
    expect((await act("nostr_follow", { pubkey: key(8) })).error).toContain("changed while");
    expect(published(3)).toEqual([meanwhile]);
  });

  it("builds on an edit that no relay has taken yet", async () => {
    const { w, act, putList, published, outbox, spare } = await setUp();
    await putList([outbox], [key(1)]);
    for (const relay of [outbox, spare]) relay.faults.refuse = "error: try later";
    for (const number of [2, 3]) expect(await act("nostr_follow", { pubkey: key(number) })).toHaveProperty("queued");
    outbox.faults.refuse = undefined;
    await w.clock.advance(5 * 60_000);
    expect(published(3)[0].tags).toEqual([1, 2, 3].map((number) => ["p", key(number)]));
  });
});

describe("a scheduled post", () => {
  it("keeps the time that was shown, outlasts a restore, and goes out once with the signer away", async () => {
    const { w, call, approve, start, bunker, published, outbox } = await setUp();
    const asked = await call("nostr_post", { content: "Later", at: "in 2 hours" });
    const shown = shownIn(asked.approval.text);
    await w.clock.advance(10 * 60_000);
    expect(JSON.parse((await approve(asked)).text)).toHaveProperty("scheduled");
    await bunker.stop();
    await w.stop();
    await start({ storage: memoryStorage() });
    await w.clock.advance((shown.created_at - w.now() - 2) * 1000);
    expect(published()).toEqual([]);
    await w.clock.advance(5000);
    expect(published()).toMatchObject([shown]);
    await w.stop();
    outbox.wipe();
    await start();
    await w.clock.advance(5 * 60_000);
    expect(published()).toEqual([]);
    expect(w.admin.inbox.filter(({ text }) => /^Your post for .* is published/.test(text))).toHaveLength(1);
  });

  it("is sent by the runtime that takes over, if no relay took it from the first", async () => {
    const { w, act, start, published, outbox, spare } = await setUp();
    await act("nostr_post", { content: "Later", at: "in 10 minutes" });
    for (const relay of [outbox, spare]) relay.faults.refuse = "error: try later";
    await w.clock.advance(15 * 60_000);
    await w.stop();
    expect(w.admin.inbox.filter(({ text }) => text.includes("reached no relay yet"))).toHaveLength(1);
    outbox.faults.refuse = undefined;
    await start({ role: "shared", storage: memoryStorage() });
    await w.clock.advance(60_000);
    expect(published()).toHaveLength(1);
    expect(await w.say("/scheduled")).toEqual(["No post is scheduled."]);
  });

  it("can be stopped while no relay takes it, and comes back as text if all refuse it", async () => {
    const { w, act, published, outbox, spare } = await setUp();
    const { scheduled } = await act("nostr_post", { content: "Stopped", at: "in 2 minutes" });
    await act("nostr_post", { content: "Refused", at: "in 5 minutes" });
    for (const relay of [outbox, spare]) relay.faults.refuse = "error: try later";
    await w.clock.advance(3 * 60_000);
    expect(await w.say(`/scheduled cancel ${scheduled}`)).toEqual([expect.stringContaining("may have it already")]);
    for (const relay of [outbox, spare]) relay.faults.refuse = "blocked: no";
    await w.clock.advance(3 * 60_000);
    expect(w.admin.inbox.at(-1).text).toMatch(/refused by every relay.*│ Refused/s);
    outbox.faults.refuse = undefined;
    await w.clock.advance(15 * 60_000);
    expect(published()).toEqual([]);
  });

  it("comes with a warning if no runtime is active, and one that is publishes it", async () => {
    const { w, act, start, published } = await setUp();
    await w.stop();
    await start({ role: "viewer" });
    expect((await act("nostr_post", { content: "Later", at: "in 2 minutes" })).warning).toContain("No runtime");
    await w.clock.advance(3 * 60_000);
    expect(published()).toEqual([]);
    await start({ role: "shared", storage: memoryStorage() });
    await w.clock.advance(60_000);
    expect(published()).toHaveLength(1);
  });

  it("is listed and cancelled, and goes out late if the agent was off", async () => {
    const { w, act, call, start, published } = await setUp();
    const ids = [];
    for (const content of ["A", "B", "C"]) ids.push((await act("nostr_post", { content, at: "in 1 hour" })).scheduled);
    expect((await call("nostr_post", { content: "D", at: "whenever" })).error).toContain("cannot read that");
    expect(await call("nostr_scheduled", { cancel: ids[0] })).toMatchObject({ cancelled: { text: "A" } });
    expect(await w.say(`/scheduled cancel ${ids[1].toUpperCase()}.`)).toEqual([
      expect.stringMatching(/^Cancelled.*│ B/s),
    ]);
    expect((await call("nostr_scheduled", {})).posts).toMatchObject([{ id: ids[2], text: "C" }]);
    await w.stop();
    await w.clock.advance(3 * HOUR_MS);
    await start();
    await w.clock.advance(5000);
    expect(published().map(({ content }) => content)).toEqual(["C"]);
    expect(w.admin.inbox.at(-1).text).toContain("could not send on time");
    expect(await w.say("/scheduled")).toEqual(["No post is scheduled."]);
  });
});
