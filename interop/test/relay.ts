// What has to hold on every relay. The model is scripted, and repeats what it is told.
import { expect, it, onTestFailed, onTestFinished, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { serveModel } from "../../apps/daemon/test/model.ts";
import { connect, Keys } from "../../apps/daemon/test/outside-client.ts";
import { fromAddress } from "../lib/address.ts";

/** Long enough for khatru to allow two more writes. */
const PATIENCE = { timeout: 200_000, interval: 3000 };

/** A relay, a home that names it, and the admin's client, which comes from an address of its own. */
export async function setUp(start, config = async () => ({})) {
  const relay = await start();
  onTestFinished(relay.stop);
  onTestFailed(() => console.error(relay.log().slice(-3000)));
  const url = relay.url.replace("http", "ws");
  const phone = await fromAddress("127.0.0.2", url);
  onTestFinished(phone.stop);
  const model = await serveModel(({ content }) => ({ content: `Heard: ${content}` }));
  const [keys, adminKeys] = [Keys.generate(), Keys.generate()];
  const home = makeHome({
    admin: { pubkey: adminKeys.publicKey.toBech32() },
    relays: [url],
    llm: model.llm,
    ...(await config({ url, keys })),
  });
  const admin = await connect(adminKeys, phone.url);

  async function ask(protocol: "nip04" | "nip17", text: string, answer = `Heard: ${text}`) {
    const replies = async () => (await admin[protocol].inbox()).filter((reply) => reply.text.includes(answer));
    await admin[protocol].send(keys.publicKey, text);
    await vi.waitUntil(async () => (await replies()).length > 0, PATIENCE);
    expect(await replies()).toMatchObject([{ from: keys.publicKey.toBech32() }]);
  }
  async function startDaemon(where, env?) {
    const daemon = await where.start(env);
    onTestFailed(() => console.error(daemon.events().map(({ time, message }) => `${time} ${message}`)));
    return daemon;
  }
  const env = { DIDACTYL_NSEC: keys.secretKey.toBech32() };
  return { url, phone, model, keys, adminKeys, home, env, ask, startDaemon };
}

export function testRelay(start) {
  it("carries a conversation in both protocols", async () => {
    const { home, env, ask, model, startDaemon } = await setUp(start);
    const daemon = await startDaemon(home, env);
    await ask("nip04", "The first.");
    await ask("nip17", "The second.");
    expect(model.requests).toHaveLength(2);
    expect(JSON.stringify(model.requests[1])).toContain("Heard: The first.");
    expect(await (await fetch(`http://127.0.0.1:${daemon.ready.port}/health`)).json()).toMatchObject({ ok: true });
  });

  it("brings the agent back from its key", async () => {
    const { url, home, env, ask, startDaemon } = await setUp(start);
    const old = await startDaemon(home, env);
    await ask("nip04", '/memory_save {"content":"The cat is Miso."}', "success");
    const unsent = async () => JSON.parse((await home.run(["status", "--json"])).stdout).unsent;
    await vi.waitUntil(async () => (await unsent()) === 0, { ...PATIENCE, timeout: 3 * PATIENCE.timeout });
    await old.stop();

    const fresh = makeHome();
    const { code, stdout, stderr } = await fresh.run(["restore", "--relays", url], env);
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/Admin: +npub.*Model: +scripted.*Memory: +1 record/s);
    await startDaemon(fresh);
    await ask("nip04", "/memory_recall {}", "The cat is Miso.");
  });

  it("passes the doctor", async () => {
    const { url, home, env } = await setUp(start);
    const { checks } = JSON.parse((await home.run(["doctor", "--json"], env)).stdout);
    const found = checks.filter(({ subject }) => subject === url);
    expect(found).toMatchObject(["write", "read", "nip04", "nip17"].map((check) => ({ check, status: "ok" })));
  });

  it("is proved by set-up", async () => {
    const { url } = await setUp(start);
    expect((await makeHome().run(["init", "--relays", url])).stdout).toContain(`${url} delivers DMs.`);
  });
}
