import { expect, it, onTestFailed, onTestFinished } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { connect, draft, Filter, Keys } from "../../apps/daemon/test/outside-client.ts";
import { startRelay29 } from "../peers/relay29.ts";
import { setUp, until } from "./chat.ts";

/** The admin has made the group "harbour", with these flags, and the daemon's config names it. */
async function inGroup(flags: string[] = []) {
  const relay = await startRelay29();
  onTestFinished(relay.stop);
  onTestFailed(() => console.error(relay.log().slice(-3000)));
  const host = relay.url.replace("http", "ws");
  const s = await setUp({ groups: [{ relay: host, id: "harbour" }] });
  const [owner, agent] = [await connect(s.adminKeys, host), s.keys.publicKey.toHex()];

  async function send(kind, content, tags = [], { id = "harbour", from = owner } = {}) {
    const sent = await from.client.sendEventBuilder(draft(kind, content, [["h", id], ...tags]));
    expect(sent.failed.map(({ error }) => error)).toEqual([]);
    return sent.id.toHex();
  }
  async function create(id, flags) {
    await send(9007, "", [], { id });
    const tags = flags.map((flag) => [flag]);
    if (flags.length > 0) await send(9002, "", tags, { id });
  }
  const find = async (filter) =>
    (await owner.find(Filter.fromJson(JSON.stringify(filter)))).map((event) => JSON.parse(event.asJson()));
  const answers = (id = "harbour") => find({ kinds: [9], "#h": [id], authors: [agent] });
  const answerTo = (question, id = "harbour") =>
    until(async () =>
      (await answers(id)).find(({ tags }) => tags.some((tag) => tag[0] === "q" && tag[1] === question)),
    );
  /** The relay itself writes these, as it adds (9000) or removes (9001) a member. */
  const hasRuled = (kind, id = "harbour") =>
    until(async () => (await find({ kinds: [kind], "#h": [id] })).some(({ tags }) => tags.flat().includes(agent)));
  const told = (words) => until(async () => (await s.admin.nip17.inbox()).find(({ text }) => text.includes(words)));
  const groups = async () => JSON.parse((await s.home.run(["status", "--json"])).stdout).groups;
  const isListening = () => until(async () => (await groups()).every(({ listening }) => listening));
  await create("harbour", flags);
  return { ...s, host, agent, send, create, answers, answerTo, hasRuled, told, groups, isListening };
}

it.each(["public", "private"])("joins a %s group, and answers mentions and replies once", async (access) => {
  const { host, url, model, mention, start, send, answers, answerTo, hasRuled, isListening } = await inGroup([access]);
  await send(9, "The boat leaves at five.");
  const first = await start();
  await hasRuled(9000);
  await isListening();

  const stranger = await connect(Keys.generate(), host);
  const shown = await stranger.find(Filter.fromJson('{"kinds":[9],"#h":["harbour"]}'));
  expect(shown).toHaveLength(access === "private" ? 0 : 1);
  await send(9021, "", [], { from: stranger });
  await send(9, `${mention} stranger`, [], { from: stranger });
  const answer = await answerTo(await send(9, `${mention} one`));
  expect(answer.tags.map(([name]) => name)).toContain("previous");
  expect(JSON.stringify(model.requests[0])).toContain("The boat leaves at five.");
  await answerTo(await send(9, "two", [["q", answer.id]]));

  await first.stop("SIGKILL");
  const meanwhile = await send(9, `${mention} three`);
  const second = await start();
  await answerTo(meanwhile);

  await second.stop("SIGKILL");
  await start(makeHome({ relays: [url], groups: [`${host}'harbour`] }));
  await answerTo(await send(9, `${mention} four`));
  const texts = ["one", "two", "three", "four"].map((word) => `Heard: ${word}`);
  expect((await answers()).map(({ content }) => content).sort()).toEqual(texts.sort());
  expect(model.requests).toHaveLength(4);
});

it("joins and leaves by DM, and says so when the relay does not take it back", async () => {
  const { host, admin, keys, home, mention, start, send, create, answerTo, hasRuled, told, groups } = await inGroup();
  await create("dock", ["private"]);
  await start();
  const join = () => admin.nip17.send(keys.publicKey, `/group_join {"group": "${host}'dock"}`);
  await join();
  expect((await told("dock")).text).not.toContain("pending");
  await answerTo(await send(9, `${mention} one`, [], { id: "dock" }), "dock");
  expect((await home.run(["status"])).stdout).toContain(`dock on ${host}, listening`);

  await admin.nip17.send(keys.publicKey, '/group_leave {"group": "dock"}');
  await hasRuled(9001, "dock");
  expect(await groups()).toMatchObject([{ id: "harbour" }]);
  await join();
  await told("not a member");
});

it("tells the admin that a closed group has not let it in, and talks once it is added", async () => {
  const { admin, keys, agent, mention, start, send, answerTo, told } = await inGroup(["closed"]);
  // So that the notice comes by NIP-17.
  await start();
  await admin.nip17.send(keys.publicKey, "Hello");
  await told("Heard: Hello");
  await send(9, `${mention} early`);
  await told("unknown member");
  await send(9000, "", [["p", agent]]);
  await answerTo(await send(9, `${mention} now`));
});
