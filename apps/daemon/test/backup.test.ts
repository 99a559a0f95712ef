import { existsSync, writeFileSync } from "node:fs";
import { generateSeedPhrase, secretKeyFromSeed } from "@didactyl/signer-interface/seed";
import { npubEncode, nsecEncode } from "nostr-tools/nip19";
import { finalizeEvent, generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, test } from "vitest";
import { serveRelay } from "../../browser/test/servers.ts";
import { makeHome } from "./home.ts";
import { API_KEY, serveModel } from "./model.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

const SLOW = 120_000;
const words = generateSeedPhrase();
const secret = secretKeyFromSeed(words);
const env = { DIDACTYL_NSEC: nsecEncode(secret) };
const admin = npubEncode(getPublicKey(generateSecretKey()));
const ask = async (home, text, withEnv) => (await home.run(["ask", text], withEnv)).stdout;

test(
  "the words and one relay bring back the admin, model, memory, tasks, conversation and other relays",
  async () => {
    const [one, two] = [await serveOutsideRelay(), await serveOutsideRelay()];
    const { llm, requests } = await serveModel(() => ({ content: "Back again." }));
    const old = makeHome({ relays: [one.url, two.url], admin: { pubkey: admin }, llm });
    const daemon = await old.start(env);
    await ask(old, '/memory_save {"content":"The cat is Miso."}', env);
    await ask(old, '/task_manage {"action":"add","text":"Buy litter"}', env);
    await ask(old, "Today is Tuesday.", env);
    await daemon.stop();

    const home = makeHome();
    const numbered = words.split(" ").map((word, at) => `${at + 1}. ${word.toUpperCase()}\r\n`);
    const { code, stdout, stderr } = await home.run(["restore", "--relay", one.url], {}, numbered.join(""));
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(new RegExp(`Admin: +${admin}\n +Model: +scripted\n +Memory: +1 record\n +Tasks: +1 record`));
    for (const hidden of [API_KEY, words]) expect(stdout).not.toContain(hidden);
    expect(JSON.parse(home.read("config.json"))).toEqual({ http: { port: 0 }, relays: [one.url, two.url] });

    await home.start();
    expect(await ask(home, "Are you there?")).toContain("Back again.");
    expect(JSON.stringify(requests.at(-1))).toMatch(/Today is Tuesday.*Are you there/);
    expect(stdout).toMatch(/Conversation: +\d+ record/);
    expect(await ask(home, "/memory_recall {}")).toContain("Miso");
    expect(await ask(home, "/task_list {}")).toContain("Buy litter");
  },
  SLOW,
);

test(
  "restore names a mistyped word, says when it finds nothing, and keeps another key",
  async () => {
    const { url } = await serveOutsideRelay();
    const home = makeHome();
    const restore = (key) => home.run(["restore", "--relays", url, "--key", key]);
    const failure = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
    expect(await restore(words.split(" ").with(4, "elefant").join(" "))).toMatchObject(failure('Word 5, "elefant"'));
    expect(await restore(words)).toMatchObject(failure(`No agent was found here. Found nothing by this key on ${url}`));
    const otherApp = await serveRelay();
    otherApp.put(finalizeEvent({ kind: 30078, created_at: 1, tags: [["d", "theme"]], content: "dark" }, secret));
    expect(await home.run(["restore", "--relays", otherApp.url], env)).toMatchObject(failure("No agent was found"));
    expect(existsSync(home.path("key.json"))).toBe(false);

    const other = JSON.stringify({ version: 1, nsec: nsecEncode(generateSecretKey()) });
    writeFileSync(home.path("key.json"), other);
    expect(await restore(env.DIDACTYL_NSEC)).toMatchObject(failure("holds another agent"));
    expect(home.read("key.json")).toBe(other);
  },
  SLOW,
);

test(
  "a backup taken beside the daemon rolls nothing back, and moves the agent to a new relay",
  async () => {
    const old = makeHome();
    const file = old.path("backup.jsonl");
    const daemon = await old.start(env);
    await ask(old, '/memory_save {"content":"First."}', env);
    expect(await old.run(["export", file], env)).toMatchObject({ code: 0 });
    expect((await old.run(["export", file], env)).stderr).toContain("--force");
    await ask(old, '/memory_save {"content":"Second."}', env);

    const note = finalizeEvent({ kind: 1, created_at: 1_700_000_000, tags: [], content: "An old note" }, secret);
    const edited = `${JSON.stringify({ ...note, content: "Forged" })}\n${old.read("backup.jsonl")}${JSON.stringify(note)}`;
    expect(await old.run(["import", "-"], env, edited)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("since replaced"),
      stderr: expect.stringContaining("Line 1 was changed"),
    });
    await daemon.stop();
    expect(await old.run(["export", file, "--force"], env)).toMatchObject({ code: 0 });

    const relay = await serveOutsideRelay();
    const home = makeHome();
    const restored = await home.run(["restore", "--backup", file, "--relays", relay.url], {}, words);
    expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining(`/relays add ${relay.url}`) });
    expect((await relay.find({ kinds: [1] })).map(({ content }) => content)).toEqual(["An old note"]);
    expect(await ask(home, "/memory_recall {}")).toMatch(/Second.*First/s);
    // Its lists still name the old home's embedded relay.
    expect(await home.run(["export", "-"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(note.id),
      stderr: expect.stringContaining("did not answer"),
    });
  },
  SLOW,
);
