import { expect, it, onTestFailed, onTestFinished, vi } from "vitest";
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
