import { existsSync, readdirSync, statSync } from "node:fs";
import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect, it, vi } from "vitest";
import { testBunker } from "../../../packages/signer-interface/test/bunker.ts";
import { serveRelay } from "../../browser/test/servers.ts";
import { makeHome } from "./home.ts";
import { serveModel } from "./model.ts";

const until = (check) => vi.waitFor(check, 40_000);

async function setUp() {
  const relay = await serveRelay();
  const [bunker, admin] = [testBunker(relay), testPerson(relay)];
  const model = await serveModel(({ content }) => ({ content: `Heard ${/#\w+/.exec(content)}` }));
  const config = { admin: { pubkey: admin.pubkey }, relays: [relay.url], llm: model.llm };
  const home = makeHome({ ...config, signer: { bunker: bunker.link } });
  const answers = () => admin.inbox.filter(({ replyTo }) => replyTo).map(({ protocol, text }) => `${protocol} ${text}`);
  return { relay, bunker, admin, model, home, answers };
}

it("converses in both protocols, and answers once what came while the bunker was away", async () => {
  const { relay, bunker, admin, model, home, answers } = await setUp();
  const second = await serveRelay();
  bunker.watch(relay, { switch_relays: { result: JSON.stringify([relay.url, second.url]) } });
  await bunker.start();
  bunker.challenge("https://bunker.example/approve");
  const daemon = await home.start();
  expect(daemon.ready.npub).toBe(npubEncode(bunker.user));
  expect(daemon.events().find(({ code }) => code === "auth_url").message).toContain("https://bunker.example/approve");
  const session = readdirSync(home.folder).find((name) => name.startsWith("bunker-"));
  expect([statSync(home.path(session)).mode & 0o777, existsSync(home.path("key.json"))]).toEqual([0o600, false]);

  await until(() => expect(JSON.parse(home.read(session)).relays).toEqual([relay.url, second.url]));

  await admin.send(bunker.user, "#one", "nip04");
  await until(() => expect(answers()).toHaveLength(1));
  await admin.send(bunker.user, "#two", "nip17");
  await until(() => expect(answers()).toHaveLength(2));

  await bunker.stop();
  await admin.send(bunker.user, "#three", "nip17");
  await new Promise((resolve) => relay.onEvent(({ kind }) => kind === 24_133 && resolve()));
  await bunker.start();
  await until(() => expect(answers()).toHaveLength(3));

  await bunker.stop();
  const { code, stdout } = await daemon.stop();
  expect([code, stdout.includes("sesame")]).toEqual([0, false]);
  await admin.send(bunker.user, "#four", "nip04");
  const startWaiting = async () => {
    const launched = home.launch(["start", "--log", "json"]);
    await until(() => expect(launched.output.stdout).toContain("waiting for the bunker"));
    return launched;
  };
  const interrupted = await startWaiting();
  interrupted.child.kill("SIGTERM");
  expect((await interrupted.ended).stderr).toContain("Stopped while waiting");
  const again = await startWaiting();
  expect(answers()).toHaveLength(3);
  await bunker.start();
  await until(() => expect(answers()).toHaveLength(4));
  again.child.kill("SIGTERM");
  await again.ended;
  expect(answers()).toEqual(["nip04 Heard #one", "nip17 Heard #two", "nip17 Heard #three", "nip04 Heard #four"]);
  expect(model.requests).toHaveLength(4);
}, 120_000);

it("explains a bunker that cannot be reached at the first start", async () => {
  const { relay, home } = await setUp();
  relay.faults.down = true;
  const { code, stderr } = await home.run(["start"]);
  expect([code, existsSync(home.path("key.json"))]).toEqual([1, false]);
  expect(stderr).toMatch(/signer\.bunker: The bunker cannot be reached.*first start needs it/s);
});

it("makes no key at init when the key is in a bunker", async () => {
  const { home } = await setUp();
  const { code, stdout } = await home.run(["init"]);
  expect([code, existsSync(home.path("key.json")), stdout.includes("npub1")]).toEqual([0, false, false]);
  expect(stdout).toContain("stays in your bunker");
});
