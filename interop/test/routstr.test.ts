import { json } from "node:stream/consumers";
import { chatCompletionsHandler } from "@didactyl/core/testing";
import { expect, it } from "vitest";
import { connect, Keys } from "../../apps/daemon/test/outside-client.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { listen } from "../../packages/tools-blossom/test/server.ts";
import { interrupter } from "../lib/interrupter.ts";
import { startNutshell } from "../peers/nutshell.ts";
import { startRoutstr } from "../peers/routstr.ts";
import { api, daemonWith, forTest, until } from "./money.ts";

const model = (id, input, output) => ({
  id,
  model_spec: { pricing: { input: { usd: input }, output: { usd: output } }, availableContextTokens: 32_000 },
});

async function setUp() {
  const prompts = [];
  const complete = chatCompletionsHandler(() => "Thought.");
  const upstream = await listen(async (request, response) => {
    response.setHeader("content-type", "application/json");
    if (request.method === "GET")
      return response.end(JSON.stringify({ data: [model("small", 1, 5), model("large", 10, 80)] }));
    prompts.push(await json(request));
    const answer = await complete(
      new Request(`${upstream}${request.url}`, { method: "POST", body: JSON.stringify(prompts.at(-1)) }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  const [mint, relay] = [forTest(await startNutshell()), await serveOutsideRelay()];
  const provider = forTest(await startRoutstr(`${upstream}/v1`, mint.url));
  await until(async () => expect((await api("GET", `${provider.url}/v1/models`)).data[0].sats_pricing).toBeTruthy());
  return { prompts, mint, relay, provider };
}

it("answers a DM from an empty home after a pasted token, and takes back what is left", async () => {
  const { prompts, mint, relay, provider } = await setUp();
  const adminKeys = Keys.generate();
  const admin = await connect(adminKeys, relay.url);
  const bank = await daemonWith({ relays: [relay.url], wallet: { mints: [mint.url] } });
  await bank.topUp(2048);
  await bank.call("cashu_wallet_send_token", { recipient: adminKeys.publicKey.toHex(), amount: 1024 });
  const [{ text: token }] = await admin.nip04.inbox();

  const config = { relays: [relay.url], admin: adminKeys.publicKey.toHex() };
  const agent = await daemonWith(config);
  async function say(text) {
    const before = (await admin.nip17.inbox()).map((each) => each.text);
    await admin.nip17.send(agent.keys.publicKey, text);
    return until(async () => {
      const fresh = (await admin.nip17.inbox()).filter(
        ({ from, text: said }) => from === agent.keys.publicKey.toBech32() && !before.includes(said),
      );
      expect(fresh).toHaveLength(1);
      return fresh[0].text;
    });
  }
  expect(await say(`/providers ${provider.url}`)).toMatch(/small: [\d,]+ sats in.*large.*sees every prompt/s);
  expect(await say(`/providers use ${provider.url} small`)).toContain(`I added the mint ${mint.url}`);
  expect([await say(token), prompts]).toEqual(["I took 1023 sats into my wallet.", []]);
  expect(await say("Hello")).toBe("Thought.");
  const afterFloat = await agent.sats();
  expect(1023 - afterFloat).toBe(200);

  // This model needs more on the key than the float.
  await agent.ask("/model large");
  expect(await agent.ask("Hello again")).toBe("Thought.");
  const afterTopUp = await agent.sats();
  expect(afterTopUp).toBeLessThan(afterFloat - 100);

  await agent.stop();
  const restored = await daemonWith(config, agent.keys);
  const credit = Number(/Credit at .*: (\d+) sats/.exec(await restored.ask("/wallet"))[1]);
  await restored.configure({ llm: { base_url: "http://127.0.0.1:1/v1" } });
  // The mint takes fees for the provider's token and for ours.
  await until(async () => expect(await restored.sats()).toBeGreaterThanOrEqual(afterTopUp + credit - 5));
  console.log(
    `Of 1023 sats, ${1023 - afterTopUp} bought credit, ${credit} were left there, and the wallet has ${await restored.sats()}.`,
  );
  expect(agent.log() + restored.log()).not.toMatch(/cashuB\w{20}|sk-[\da-f]{20}/);
});

it("buys each float once, after a SIGKILL before or after the provider has the token", async () => {
  const { mint, relay, provider } = await setUp();
  const proxy = forTest(await interrupter(provider.url));
  for (const step of [0, 1]) {
    const llm = { base_url: proxy.url, model: "small", pay: {} };
    const agent = await daemonWith({ relays: [relay.url], wallet: { mints: [mint.url] }, llm });
    await agent.topUp(512);
    // First the key is bought, and then it is topped up for a dearer model.
    for (const name of ["small", "large"]) {
      await agent.ask(`/model ${name}`);
      const killed = new Promise((resolve) => proxy.at(step, () => resolve(agent.stop("SIGKILL"))));
      agent.ask("Hello").catch(() => {});
      await killed;
      await agent.start();
      expect(await agent.ask("Hello again")).toBe("Thought.");
      const [, ecash, credit, spent] = (await agent.ask("/wallet"))
        .match(/Ecash: (\d+).*\n.*: (\d+) sats\n.*: (\d+) of/)
        .map(Number);
      expect(ecash + spent).toBe(512);
      // The rest went on the mint's fees and on the requests.
      expect(spent - credit).toBeLessThan(name === "small" ? 10 : 60);
    }
    await agent.stop();
  }
});
