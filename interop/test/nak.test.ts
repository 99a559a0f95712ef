import { expect, it, onTestFailed, onTestFinished, vi } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { openNak } from "../peers/nak.ts";
import { startNostrRsRelay } from "../peers/nostr-rs-relay.ts";
import { setUp } from "./relay.ts";

function useNak() {
  const nak = openNak();
  onTestFinished(nak.stop);
  onTestFailed(() => console.error(nak.log().slice(-3000)));
  return nak;
}

it("is answered in both protocols as the admin's client", async () => {
  const nak = useNak();
  const { url, home, env, keys, adminKeys, startDaemon } = await setUp(startNostrRsRelay);
  await startDaemon(home, env);
  const [agent, admin, secret] = [keys.publicKey, adminKeys.publicKey, adminKeys.secretKey].map((key) => key.toHex());
  const sign = (key, kind, content, ...rest) => nak.run("event", "--sec", key, "-k", `${kind}`, "-c", content, ...rest);
  const encrypt = (key, text, ...flags) => nak.run("encrypt", "--sec", key, "-p", agent, ...flags, text);
  const decrypt = ({ pubkey, content }, ...flags) =>
    nak.run("decrypt", "--sec", secret, "-p", pubkey, ...flags, content);
  const reply = (kind) =>
    vi.waitFor(async () => JSON.parse(await nak.run("req", "-k", `${kind}`, "-p", admin, url)), 30_000);

  await sign(secret, 4, await encrypt(secret, "The first.", "--nip04"), "-p", agent, url);
  expect(await decrypt(await reply(4), "--nip04")).toBe("Heard: The first.");

  const { sig, ...rumor } = JSON.parse(await sign(secret, 14, "The second.", "-p", agent));
  const seal = await sign(secret, 13, await encrypt(secret, JSON.stringify(rumor)));
  const throwaway = await nak.run("key", "generate");
  await sign(throwaway, 1059, await encrypt(throwaway, seal), "-p", agent, url);
  const answer = JSON.parse(await decrypt(JSON.parse(await decrypt(await reply(1059)))));
  expect(answer).toMatchObject({ pubkey: agent, kind: 14, content: "Heard: The second." });
});

it("signs for the agent as its bunker, through a conversation in both protocols", async () => {
  const nak = useNak();
  // The bunker has a relay of its own, since it waits for an OK that nostr-rs-relay does not give to ephemeral events.
  const { url } = await serveOutsideRelay();
  const { home, ask, keys, startDaemon } = await setUp(startNostrRsRelay, async ({ keys }) => ({
    signer: { bunker: await nak.bunker(keys.secretKey.toHex(), url) },
  }));
  const { ready } = await startDaemon(home);
  expect(ready.npub).toBe(keys.publicKey.toBech32());
  await ask("nip04", "The first.");
  await ask("nip17", "The second.");
});

it("signs as the admin's own bunker what the admin approves, also after a restore", async () => {
  const nak = useNak();
  const [relay, signerRelay] = [await serveOutsideRelay(), await serveOutsideRelay()];
  const [secret, agentSecret] = [await nak.run("key", "generate"), await nak.run("key", "generate")];
  const [admin, friend] = [await nak.run("key", "public", secret), await nak.run("key", "public", agentSecret)];
  const bunker = await nak.bunker(secret, signerRelay.url);
  await nak.run("event", "--sec", secret, "-k", "3", "-c", "kept", "-t", "t=bees", relay.url);
  const env = { DIDACTYL_NSEC: agentSecret };
  const published = async (kind) =>
    JSON.parse(await nak.run("req", "-k", `${kind}`, "-a", admin, "-l", "1", relay.url));

  /** Runs one call in a home of its own, with a daemon that stops afterwards. */
  async function act(config, tool, input) {
    const home = makeHome({ relays: [relay.url], ...config });
    const daemon = await home.start(env);
    const ask = async (text) => (await home.run(["ask", text], env)).stdout;
    const question = await ask(`/${tool} ${JSON.stringify({ ...input, as: "admin" })}`);
    expect(await ask(/\/approve \w+/.exec(question)[0])).toContain('"success":true');
    expect((await daemon.stop()).stdout).not.toContain(new URL(bunker).searchParams.get("secret"));
    return JSON.parse(/^│ (\{"kind".*)$/m.exec(question)[1]);
  }

  const note = await act({ admin: { pubkey: admin, bunker } }, "nostr_post", { content: "Good morning, #nostr" });
  expect(await published(1)).toMatchObject(note);
  // nak takes a secret once, and this home has only the agent's key and its relay.
  await act({}, "nostr_follow", { pubkey: friend });
  expect(await published(3)).toMatchObject({
    content: "kept",
    tags: [
      ["t", "bees"],
      ["p", friend],
    ],
  });
});
