// What has to hold on every model server. A dialect says how to read one server's answers and log.
import { readFileSync } from "node:fs";
import { expect, it, onTestFailed, onTestFinished, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { connect, Keys, PublicKey } from "../../apps/daemon/test/outside-client.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { record } from "../lib/recorder.ts";
import { MODEL, type ModelServer } from "../peers/model-server.ts";

const TRAINED_WINDOW = 8192;
const PATIENCE_SECONDS = 1500;
/** DMs that are no answers: one names the tools that a small window has no room for, and one comes from a slow run. */
const NOTICE = /^(I cannot offer |Still working on it)/;
const JOKE = 'Why did the ostrich cross the relay? To say "gm".';

/** The daemon's tools, as its reference lists them. */
function documentedTools(): string[] {
  const groups = readFileSync(new URL("../../docs/tools.md", import.meta.url), "utf8").split(/^## /m);
  const ours = groups.filter((group) => !group.startsWith("Group `browser`")).join("");
  return [...ours.matchAll(/^### `(\w+)`/gm)].map(([, name]) => name);
}

/** The objects of an answer, be it JSON, JSON Lines or server-sent events. */
const chunksOf = ({ answer }) => (answer.match(/\{.*\}/g) ?? []).map((chunk) => JSON.parse(chunk));

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

export function testModelServer(peer: ModelServer, dialect) {
  /** The server behind a recorder, a relay, and a home that names both. */
  async function setUp({ window = TRAINED_WINDOW, llm = {}, ...config } = {}) {
    const server = await peer.start(window);
    onTestFinished(server.stop);
    const recorder = await record(server.url);
    onTestFinished(recorder.stop);
    onTestFailed(() => {
      for (const { path, sent, status, answer } of recorder.exchanges)
        console.error(`${path}, ${sent.length} characters: ${status} ${answer.slice(-400)}`);
    });
    const relay = await serveOutsideRelay();
    const keys = Keys.generate();
    const home = makeHome({
      admin: { pubkey: keys.publicKey.toBech32() },
      relays: [relay.url],
      llm: {
        provider: dialect.provider,
        base_url: recorder.url,
        model: MODEL,
        max_tokens: 16,
        temperature: 0,
        timeout_seconds: PATIENCE_SECONDS,
        ...llm,
      },
      ...config,
    });
    return { server, recorder, relay, keys, home };
  }

  async function converse(options) {
    const { server, recorder, relay, keys, home } = await setUp(options);
    const agent = PublicKey.parse((await home.start()).ready.npub);
    const admin = await connect(keys, relay.url);
    // A request with no tools is for a summary, which may be written at any time.
    const chats = () =>
      recorder.exchanges.filter(({ path, sent }) => path === dialect.chatPath && JSON.parse(sent).tools);
    const answers = () =>
      chats()
        .filter(({ status }) => status === 200)
        .map(chunksOf);
    const inbox = async () => (await admin.nip17.inbox()).map(({ text }) => text).filter((text) => !NOTICE.test(text));
    const heard: string[] = [];

    /** Sends a DM, and checks that the one reply to it is what the model wrote last. */
    async function ask(text: string) {
      const before = answers().length;
      await admin.nip17.send(agent, text);
      await vi.waitUntil(async () => (await inbox()).length > heard.length, {
        timeout: PATIENCE_SECONDS * 1000,
        interval: 1000,
      });
      const replies = await inbox();
      for (const old of heard) replies.splice(replies.indexOf(old), 1);
      heard.push(...replies);

      expect(answers().length, `The server answered nothing. The admin got: ${replies}`).toBeGreaterThan(before);
      const written = answers().at(-1).map(dialect.textOf).join("").trim();
      expect(written, `The model wrote nothing. The admin got: ${replies}`).not.toBe("");
      // The daemon may add that the answer was cut off.
      expect(replies.map((reply) => reply.slice(0, written.length))).toEqual([written]);
      expect(server.log().match(dialect.complaint)).toBeNull();
    }
    return { ask, chats, recorder, relay, agent, inputs: () => dialect.inputs(answers(), server.log()) };
  }

  it("answers with every tool loaded", async () => {
    const { ask, chats, inputs } = await converse({
      window: 16_384,
      tools: { offer: "all", shell: { enabled: true } },
    });
    await ask("Say hello.");

    const { tools } = JSON.parse(chats().at(-1).sent);
    expect(tools.map((tool) => tool.function.name).sort()).toEqual(documentedTools().sort());
    // Had the template left the tools out, the prompt would be far shorter.
    const [{ tokens }] = inputs();
    expect(tokens).toBeGreaterThan(JSON.stringify(tools).length / 6);
    console.log(`${dialect.provider}: ${tools.length} tools, in a prompt of ${tokens} tokens`);
  });

  it("answers through an overflow, and goes on", async () => {
    const { ask, chats } = await converse({ window: 4096, llm: { context_tokens: 100_000 } });
    const refusals = () => chats().filter(({ status }) => status >= 400);
    const prose = Array.from({ length: 60 }, (_, hour) => `At hour ${hour} the river stood at ${3 * hour} cm.`);
    await ask(`${prose.join(" ")} Was it a dry day?`);
    // Each digit is a token to this model, so the daemon cannot see this overflow coming. Alone, the message fits.
    const digits = Array.from({ length: 250 }, (_, index) => 100_000 + 3571 * index);
    await ask(`The gauge read ${digits.join(" ")}. Was it a wet day?`);
    expect(refusals()).not.toEqual([]);
    for (const { answer } of refusals()) expect(answer).toMatch(dialect.overflow);
    expect(chats().at(-1).sent).toContain("Was it a wet day?");

    const refused = refusals().length;
    await ask("What is the capital of France?");
    expect(chats().at(-1).sent).toContain("What is the capital of France?");
    expect(refusals()).toHaveLength(refused);
    console.log(`${dialect.provider}: ${refused} of ${chats().length} requests were refused as too long`);
  });

  it("has at least 80% of a thread's input reused", async () => {
    const { ask, chats, inputs } = await converse();
    for (let number = 1; number <= 20; number++) await ask(`What is ${number} plus ${number}?`);

    expect(chats().at(-1).sent).toContain("What is 1 plus 1?");
    expect(inputs()).toHaveLength(chats().length);
    const [tokens, reused] = ["tokens", "reused"].map((figure) => sum(inputs().map((input) => input[figure])));
    console.log(`${dialect.provider}: reused ${reused} of ${tokens} tokens, ${((100 * reused) / tokens).toFixed(1)}%`);
    expect(reused / tokens).toBeGreaterThanOrEqual(0.8);
  });

  it("posts a joke, when the server is made to call the tool", async () => {
    const { ask, chats, recorder, relay, agent } = await converse({ llm: { max_tokens: 80 } });
    recorder.amendNext(dialect.chatPath, (body) =>
      JSON.stringify(dialect.forceCall(JSON.parse(body), "nostr_post", { content: JOKE })),
    );
    await ask("Post a joke");

    const notes = await relay.find({ kinds: [1], authors: [agent.toHex()] });
    expect(notes.map(({ content }) => content)).toEqual([JOKE]);
    // The server took the call and its result back.
    expect(chats()[1]).toMatchObject({ status: 200, sent: expect.stringContaining(notes[0].id) });
  });

  it("has its window reported by the doctor", async () => {
    const { home } = await setUp();
    // The first start makes the key, without which the doctor stops early.
    await (await home.start()).stop();
    const { stdout } = await home.run(["doctor", "--json", "--timeout", "120"]);
    const finding = JSON.parse(stdout).checks.find(({ check }) => check === "model");
    expect(finding?.detail).toContain("Its window is 8,192 tokens");
  });
}
