// What the tests of groups and of rooms share. The model repeats the last word of what it is told.
import { onTestFailed, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { serveModel } from "../../apps/daemon/test/model.ts";
import { connect, Keys } from "../../apps/daemon/test/outside-client.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";

export const until = (isDone) => vi.waitUntil(isDone, { timeout: 120_000, interval: 500 });

/** A home, and the admin's client on the relay that carries their DMs. */
export async function setUp(config = {}) {
  const { url } = await serveOutsideRelay();
  const model = await serveModel(({ content }) => ({ content: `Heard: ${content.split(" ").at(-1)}` }));
  const [keys, adminKeys] = [Keys.generate(), Keys.generate()];
  const home = makeHome({
    admin: { pubkey: adminKeys.publicKey.toBech32() },
    relays: [url],
    llm: model.llm,
    ...config,
  });
  async function start(where = home) {
    const daemon = await where.start({ DIDACTYL_NSEC: keys.secretKey.toBech32() }, 60_000);
    onTestFailed(() => console.error(daemon.events().map(({ time, message }) => `${time} ${message}`)));
    return daemon;
  }
  const [admin, mention] = [await connect(adminKeys, url), `nostr:${keys.publicKey.toBech32()}`];
  return { url, model, keys, adminKeys, admin, home, start, mention };
}
